"""Pictures as lists of marks, and those as pixels or as SVG. The card, the clip and the page all draw with it."""
