"""The agent's and the asker's end of the link."""
