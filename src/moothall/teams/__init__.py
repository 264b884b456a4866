"""A team puts a hub, agents and checks together."""
