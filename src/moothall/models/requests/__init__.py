"""Build the request for a prompt, send it, and retry or adapt it when it is refused."""
