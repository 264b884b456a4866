"""Read users' files: bytes to text, documents to Markdown, and spreadsheets to tables."""
