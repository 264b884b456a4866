import json
import os
import subprocess
import sys
from pathlib import Path

from support.forked import Forked


def start(*arguments, env=None, prefix=()):
    arguments, own = [*map(str, arguments)], env or {}
    if not prefix and "PYTHONPATH" not in own:
        return Forked(arguments, os.environ | own)
    return subprocess.Popen(
        [*prefix, sys.executable, "-m", "moothall", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=os.environ | own,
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
