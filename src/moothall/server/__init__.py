"""Serve the hub over HTTP and WebSocket. `serve.py` starts it, and `app.py` lists its routes."""
