"""Run a team: connect to a hub, then start, resume or nest a room."""
