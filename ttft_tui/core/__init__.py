"""What every layer shares: the plan, events, records, errors and units."""
