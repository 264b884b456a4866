"""Run `moothall` commands as real processes."""

import json
import os
import subprocess
import sys
from pathlib import Path

from support.forked import Forked


def start(*arguments, env=None, prefix=(), cold=False):
    """Start a command. Only a `cold` one has an interpreter's own start, end and hash seed."""
    arguments, env = [*map(str, arguments)], os.environ | (env or {})
    if not (cold or prefix):
        return Forked(arguments, env)
    return subprocess.Popen(
        [*prefix, sys.executable, "-m", "moothall", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=env,
    )


class Processes(list):
    """Call it to start `moothall` in the background. Whatever is left is killed at the end."""

    def __call__(self, *arguments, **options):
        self.append(start(*arguments, **options))
        return self[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self:
            process.kill()
            process.communicate()


def finish(process):
    """Wait for a command, which must not print a traceback, and return what it printed."""
    stdout, stderr = process.communicate(timeout=240)
    assert "Traceback" not in stderr
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def moothall(*arguments, **options):
    return finish(start(*arguments, **options))


def moothall_json(*arguments, **options):
    return json.loads(moothall(*arguments, "--json", **options).stdout)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
