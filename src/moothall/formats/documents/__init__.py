"""Turn documents into Markdown. `extract` is the way in, and picks the reader for each format."""
