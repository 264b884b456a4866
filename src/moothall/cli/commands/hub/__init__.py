"""Commands that run a hub, and manage its tokens, agents and store."""
