"""What the hub keeps for each link: its queue of messages, and its watches of rooms."""
