"""Durable storage for logs, artifacts and their indexes, on SQLite or PostgreSQL."""
