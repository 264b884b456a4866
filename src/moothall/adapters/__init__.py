"""Other frameworks' agents, programs and remote A2A agents, as members."""
