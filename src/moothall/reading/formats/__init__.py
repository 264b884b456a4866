"""A reader for each kind of document. They give Markdown, and only `reading.files` calls them."""
