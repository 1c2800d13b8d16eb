"""From a user's options to the plan that the engine runs."""
