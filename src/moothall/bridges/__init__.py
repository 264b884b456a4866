"""Offer the hub in other protocols. A bridge makes its requests on a session, as a link does."""
