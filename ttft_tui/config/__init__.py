"""What users write: targets, providers, budgets and config files."""
