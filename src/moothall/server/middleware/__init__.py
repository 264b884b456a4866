"""What every connection passes before a route sees it."""
