"""Rooms in memory, their child rooms, and the state that a team keeps between rooms."""
