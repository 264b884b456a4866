"""Agents, servers and builders that several test files share."""
