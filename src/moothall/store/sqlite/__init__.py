"""The SQLite engine, which keeps a hub in one file."""
