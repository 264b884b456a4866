"""Find the embedded model's server, or start it."""

import json
import os
import platform
import secrets
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.formats.text import last_line
from moothall.models.local import weights
from moothall.models.local.chat_template import load_template, writes_tool_calls
from moothall.models.local.parts import model_stem
from moothall.models.local.sharing import Address, ServerFolder, process_name
from moothall.models.spec import ModelSpec
from moothall.protocol.values import digest_of
from moothall.threads import run_in_thread

_DEFAULT_CONTEXT = 8192
_LIST_GPUS = """import json, xllamacpp
gpus = [each for each in xllamacpp.get_device_info() if "GPU" in each["type"].name]
print(json.dumps([f"{each['description']} ({each['name']})" for each in gpus]))"""


@dataclass(frozen=True)
class LocalServer:
    """A running llama.cpp server, and how to reach it."""

    name: str
    context: int
    url: str
    key: str
    path: Path
    calls_tools: bool
    """Whether the model has tool calls of its own."""


async def ensure_server(spec: ModelSpec) -> LocalServer:
    """Return the model's server. If none is running, fetch the weights and start one."""
    source = spec.name.partition(":")[2] or weights.DEFAULT_SOURCE
    return await run_in_thread(_find_or_start, source, spec.context or _DEFAULT_CONTEXT, spec.slots)


def _find_or_start(source: str, context: int, slots: int) -> LocalServer:
    settings = Settings()
    if not weights.is_at_hand(source):
        list_gpus()  # so as to fail before a long download
    path = weights.ensure_weights(source)
    template = load_template(path)
    orders = {
        "path": str(path.absolute()),
        "context": context,
        "slots": slots,
        "threads": _count_threads(),
        "template": template,
    }
    identity = digest_of([orders, path.stat().st_mtime_ns, sys.executable, version("xllamacpp")])
    # Machines and containers that share a data folder cannot see each other's processes.
    servers = settings.home.absolute() / "model-servers" / platform.node()
    folder = ServerFolder(servers / identity[:16])
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with folder.lock:
        address = folder.read_address()
        if address is None:
            folder.end_idle_others()
            address = _start(path, {**orders, "folder": str(folder.path)})
            folder.write_address(address)
        folder.add_user(settings.keep_model_seconds)
    name = model_stem(path).rpartition("--")[2]
    return LocalServer(name, context, address.url, address.key, path, writes_tool_calls(template))


def _start(path: Path, orders: dict[str, object]) -> Address:
    key = secrets.token_hex(16)
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("server.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            # Threads that spin while they wait crawl on a busy machine.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
            cwd=path.absolute().anchor,
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        print(json.dumps({**orders, "key": key}), file=process.stdin, flush=True)
        for line in process.stdout:
            if line.startswith("http"):
                threading.Thread(target=process.communicate, daemon=True).start()
                return Address(process_name(process.pid), f"{line.strip()}/v1", key)
        process.communicate()
        list_gpus()  # which tells a runtime that cannot load from a file that cannot
        log.seek(0)
        raise _explain_failure(path, log.read().decode(errors="replace"))


def list_gpus() -> list[str]:
    """Return the GPUs that llama.cpp will use. Raise SetupError if it cannot load at all."""
    attempt = subprocess.run([sys.executable, "-P", "-c", _LIST_GPUS], capture_output=True)
    if attempt.returncode:
        why = last_line(attempt.stderr.decode(errors="replace"))
        remedy = "libgomp1 (Debian, Ubuntu) or libgomp" if "libgomp" in why else "xllamacpp"
        raise SetupError(f"The local model cannot run ({why}). Install {remedy}, or name another.")
    return list(json.loads(attempt.stdout.splitlines()[-1]))


def _explain_failure(path: Path, log: str) -> SetupError:
    last = last_line(log) or "the process was killed"
    return SetupError(
        f"Cannot load {path} ({last:.200}). Check that it is a whole GGUF file and fits in memory."
    )


def _count_threads() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # Hyperthreads gain nothing on a large machine, but a two-thread one needs both.
    return min(allowed or 1, max(psutil.cpu_count(logical=False) or 1, 2))
