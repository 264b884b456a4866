"""Do the work that the hub assigns: run each agent or check, and send back its move."""
