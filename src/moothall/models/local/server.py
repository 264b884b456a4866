"""Run llama.cpp's server on loopback, as a child process that ends when its parent does.

It reads one line of settings from stdin, and answers with its address on stdout.
"""

import os

from moothall.parent_pipe import ParentPipe


def main() -> None:
    import xllamacpp

    parent = ParentPipe()
    settings = parent.orders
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
    params.cache_ram_mib = 1024
    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    parent.wait_until_closed()
    os._exit(0)  # the server's own shutdown would wait for a reply that is still being written


if __name__ == "__main__":
    main()
