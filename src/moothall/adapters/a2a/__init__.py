"""Remote agents that speak the A2A protocol."""
