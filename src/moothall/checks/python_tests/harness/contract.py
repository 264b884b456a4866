"""The lines by which the tests' process tells the check how far it has got."""

STARTED = "The tests have started."
BUSY = "They make very many calls to the draft, which runs in another process."
FAILED = "The tests failed."
REPORT = "Report of the tests:"
"""Followed by a signature, and by JSON in hexadecimal: the sandbox rewrites paths in output."""
