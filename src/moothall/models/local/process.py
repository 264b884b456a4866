"""Start the embedded model's server, once for each model in a process."""

import atexit
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import psutil

from moothall.errors import SetupError
from moothall.formats.text import last_line
from moothall.models.local import weights
from moothall.models.local.chat_template import load_template, writes_tool_calls
from moothall.models.local.parts import model_stem
from moothall.models.spec import ModelSpec
from moothall.threads import run_in_thread

_DEFAULT_CONTEXT = 8192


@dataclass(frozen=True)
class LocalServer:
    """A running llama.cpp server, and how to reach it."""

    name: str
    context: int
    url: str
    key: str
    process: "subprocess.Popen[str]"
    path: Path
    calls_tools: bool
    """Whether the model has tool calls of its own."""


_servers: dict[tuple[str, int, int], LocalServer] = {}
_start_lock = threading.Lock()


async def ensure_server(spec: ModelSpec) -> LocalServer:
    """Return the model's server. If none is running, fetch the weights and start one."""
    source = spec.name.partition(":")[2] or weights.DEFAULT_SOURCE
    return await run_in_thread(_find_or_start, source, spec.context or _DEFAULT_CONTEXT, spec.slots)


def _find_or_start(source: str, context: int, slots: int) -> LocalServer:
    key = (source, context, slots)
    with _start_lock:
        server = _servers.get(key)
        if server is None or server.process.poll() is not None:
            require_runtime()
            server = _servers[key] = _start(weights.ensure_weights(source), context, slots)
        return server


def _start(path: Path, context: int, slots: int) -> LocalServer:
    key = secrets.token_hex(16)
    template = load_template(path)
    settings = {
        "path": str(path),
        "key": key,
        "context": context,
        "slots": slots,
        "threads": _count_threads(),
        "template": template,
    }
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("server.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            # Threads that spin while they wait crawl on a busy machine.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        print(json.dumps(settings), file=process.stdin, flush=True)
        for line in process.stdout:
            if line.startswith("http"):
                atexit.register(process.communicate)
                name = model_stem(path).rpartition("--")[2]
                url = f"{line.strip()}/v1"
                return LocalServer(
                    name, context, url, key, process, path, writes_tool_calls(template)
                )
        process.communicate()
        log.seek(0)
        raise _explain_failure(path, log.read().decode(errors="replace"))


def require_runtime() -> None:
    """Raise SetupError if llama.cpp cannot load. A child tries it, before any long download."""
    attempt = subprocess.run([sys.executable, "-P", "-c", "import xllamacpp"], capture_output=True)
    if attempt.returncode:
        why = last_line(attempt.stderr.decode(errors="replace"))
        remedy = "libgomp1 (Debian, Ubuntu) or libgomp" if "libgomp" in why else "xllamacpp"
        raise SetupError(f"The local model cannot run ({why}). Install {remedy}, or name another.")


def _explain_failure(path: Path, log: str) -> SetupError:
    last = last_line(log) or "the process was killed"
    return SetupError(
        f"Cannot load {path} ({last:.200}). Check that it is a whole GGUF file and fits in memory."
    )


def _count_threads() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Hyperthreads gain nothing on a large machine, but a two-thread one needs both.
    return min(allowed or 1, max(psutil.cpu_count(logical=False) or 1, 2))
