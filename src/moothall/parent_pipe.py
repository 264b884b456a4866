"""Let a child process read its orders from its parent, and notice when the parent has ended.

The parent writes one line of JSON to the child's stdin and holds the pipe open, and the system
closes it however the parent ends. This also runs under other interpreters, so it uses the standard
library alone, and Python 3.10 or later.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

_POLL_SECONDS = 0.1


class ParentPipe:
    """The child's end. It takes over stdin, so that no other code or process can wait on that."""

    def __init__(self) -> None:
        line = sys.stdin.buffer.readline()
        if not line.endswith(b"\n"):
            sys.exit()  # the parent has ended already
        self.orders: dict[str, Any] = json.loads(line)
        self._pipe = os.dup(0)
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def wait_until_closed(self) -> None:
        """Block this thread until the parent has ended, or has closed the pipe."""
        if sys.platform == "win32":
            import _winapi
            import msvcrt

            # There, a read that waits holds up every other use of its pipe, even by a DLL that is
            # being loaded. A peek never waits, and fails once the other end is closed.
            handle = msvcrt.get_osfhandle(self._pipe)
            with suppress(OSError):
                while True:
                    _winapi.PeekNamedPipe(handle)
                    time.sleep(_POLL_SECONDS)
        else:
            os.read(self._pipe, 1)
