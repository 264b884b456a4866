"""Give agents knowledge beyond their room: documents to search, and long-term memories."""
