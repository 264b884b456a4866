"""Who is in a room and under which rules: cards, flows, the charter and the hub's policy."""
