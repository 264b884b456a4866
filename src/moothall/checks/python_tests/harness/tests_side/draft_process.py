"""Start the draft's process, and read what it prints."""

from __future__ import annotations

import codecs
import os
import subprocess
import sys
import tempfile

from .. import origins


class OutputFile:
    """A file that the draft's process has as one of its standard streams."""

    def __init__(self) -> None:
        descriptor, self.path = tempfile.mkstemp(prefix=".output-")
        self._file = os.fdopen(descriptor, "rb", buffering=0)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def read(self) -> str:
        """Return what has been written since the last call."""
        return self._decoder.decode(self._file.read())


def start_draft_process(stdout: OutputFile, stderr: OutputFile) -> subprocess.Popen[bytes]:
    """Start `draft_side`, with the connection on its stdin and stdout."""
    python = (sys.executable, "-I", "-B", "-X", "utf8")
    command = [*python, str(origins.HARNESS_DIR / "__main__.py"), "draft_side", stdout.path]
    with open(stderr.path, "ab") as errors:  # noqa: PTH123
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        )
