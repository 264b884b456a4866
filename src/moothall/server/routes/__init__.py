"""The HTTP routes, and the WebSocket.

Each route makes its requests on a session, as a link does, so that handlers alone decide access. A
route that only sends one request is declared on its handler, and built by `declared.py`.
"""
