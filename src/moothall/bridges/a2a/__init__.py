"""Every agent and team on the hub as an A2A agent. A task is a room, and its log the only store."""
