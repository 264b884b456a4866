"""Read web pages and EPUB books."""
