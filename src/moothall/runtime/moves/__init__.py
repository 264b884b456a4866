"""Turn what an agent's code returns into the move that the hub expects."""
