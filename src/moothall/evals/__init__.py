"""Run a team on cases, score what it delivers, and learn from rooms."""
