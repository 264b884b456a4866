"""The hub in other protocols. Each request is made on a session, as on a link."""
