"""Find an answer's quotations and citations, and match them to their sources."""
