"""SQLite files that a client keeps for itself, beside the hub's store."""
