"""Index documents, so that agents can search them."""
