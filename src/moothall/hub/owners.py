"""The owners that no issued token can be named after."""

LOCAL_NAME = "local"
"""Whoever uses the store directly, without a hub between."""
STOCK = "serve:"
"""Begins the names of the agents that `serve` starts."""
