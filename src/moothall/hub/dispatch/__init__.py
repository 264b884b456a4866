"""Lease work to agents, and find out which of their processes are alive."""
