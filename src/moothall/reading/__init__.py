"""Reading what users and models write: text files, YAML, JSON in prose, and code in Markdown."""
