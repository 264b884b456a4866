"""A reader for each kind of document. They give Markdown, and only `reading.office` calls them."""
