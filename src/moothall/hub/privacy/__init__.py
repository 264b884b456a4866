"""Redact what enters a room's log, and erase rooms with every copy of their words."""
