"""What tests need from the machine: installed programs, free ports, and time to wait."""

import os
import socket
import time

import pytest


def needs(obstacle):
    """Skip where something is missing from a user's machine. CI must have everything."""
    if obstacle:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(obstacle))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(condition, seconds=60):
    """Poll until `condition` returns a true value, and return that value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value
