"""Run llama.cpp's server on loopback, until no process has used it for a while.

It reads one line of settings from stdin, and answers with its address on stdout.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from moothall.models.local.sharing import ServerFolder, process_name

_POLL_SECONDS = 0.2


def main() -> None:
    import xllamacpp

    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.n_ctx = settings["context"] * settings["slots"]
    params.n_parallel = settings["slots"]
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    params.chat_template = settings["template"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = False
    params.warmup = False
    params.verbosity = 1
    params.cache_ram_mib = 1024  # for the prompts of members that take turns
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    with suppress(OSError):  # the folder has been deleted
        _wait_until_unused(ServerFolder(Path(settings["folder"])))
    os._exit(0)  # the server's own shutdown would wait for a reply that is still being written


def _wait_until_unused(folder: ServerFolder) -> None:
    last_used = time.monotonic()
    while folder.path.parent.exists():
        with folder.lock:
            address = folder.read_address()
            if address is None or address.process != process_name():
                return
            if folder.has_users():
                last_used = time.monotonic()
            elif time.monotonic() - last_used >= folder.keep_seconds:
                folder.end_server()
        time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    main()
