"""Commands that list, show, export and verify rooms."""
