"""What the hub knows of owners and agents: tokens, cards, records and search."""
