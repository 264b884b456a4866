"""Serve each agent and team as an A2A agent. A task is a room, and its log is the only store."""
