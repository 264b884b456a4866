"""An MCP server on stdio that can be made to crash.

It uses no SDK, which takes seconds to import, since the tests start it again and again.
"""

import json
import os
import sys
from pathlib import Path

ANY_ARGUMENTS = {"type": "object"}
TOOLS = [
    {"name": "stock", "inputSchema": ANY_ARGUMENTS},
    {"name": "pid", "inputSchema": ANY_ARGUMENTS},
    {"name": "crash", "inputSchema": ANY_ARGUMENTS},
    {"name": "crash_once", "inputSchema": ANY_ARGUMENTS, "annotations": {"readOnlyHint": True}},
]


def call(tool):
    if tool == "crash":
        sys.exit(1)
    if tool == "crash_once" and not Path("crashed").exists():
        Path("crashed").touch()
        sys.exit(1)
    return {"stock": "12", "pid": str(os.getpid()), "crash_once": "steady"}[tool]


def respond(method, params):
    match method:
        case "initialize":
            about = {"serverInfo": {"name": "shop", "version": "1"}, "capabilities": {"tools": {}}}
            return {"result": {"protocolVersion": "2025-11-25", **about}}
        case "tools/list":
            return {"result": {"tools": TOOLS}}
        case "tools/call":
            return {"result": {"content": [{"type": "text", "text": call(params["name"])}]}}
    return {"error": {"code": -32601, "message": "Method not found"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            response = respond(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **response}), flush=True)
