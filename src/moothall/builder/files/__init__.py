"""Team files from a browser: what they may hold, and how they become teams."""
