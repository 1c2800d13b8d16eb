"""Each figure, statistical rule and wording, defined once, and the fold from events to what panes show."""
