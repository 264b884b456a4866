"""Commands that step into running rooms, and audit what has happened."""
