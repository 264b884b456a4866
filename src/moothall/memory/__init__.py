"""What an agent knows beyond its room: its documents, and what it remembers."""
