"""The in-memory state of a room, and the state that a team's rooms share."""
