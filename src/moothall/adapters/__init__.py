"""Make members of agents from elsewhere: other frameworks, programs and remote A2A agents."""
