"""The embedded model, with real weights from Hugging Face."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from support.commands import finish, moothall, write
from support.machine import needs, until

from moothall import Agent, MoothallError, Team

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_real_135m_model_survives_an_interrupted_and_then_a_double_first_run(spawn):
    write("t.yaml", "agents: {a: Answers questions}\nchecks: [contains: Paris]\nattempts: 1")
    arguments = ("run", "t.yaml", "What is the capital of France?", "--model", SMALL, "--json")
    cache = Path("cache").absolute()
    env = {"MOOTHALL_CACHE": str(cache)}

    killed = spawn(*arguments, env=env)
    until(lambda: killed.poll() is not None or list(cache.rglob("converted.gguf")), seconds=200)
    killed.kill()
    said = finish(killed).stderr
    needs("Cannot get" in said and said)
    assert not list(cache.glob("models/*.gguf"))

    runs = [spawn(*arguments, env=env) for _ in range(2)]
    servers = until(
        lambda: [c for c in psutil.Process(runs[0].pid).children() if is_server(c)], 200
    )
    for ended in map(finish, runs):
        result = json.loads(ended.stdout)
        assert "Paris" in result["answer"]
        assert result["usage"]["output_tokens"] > 0
        assert not result["usage"]["estimated"]
    assert not servers[0].is_running()
    assert sorted(path.suffix for path in (cache / "models").iterdir()) == [".gguf", ".lock"]


class ModelHub(BaseHTTPRequestHandler):
    """Answers as Hugging Face does for a repository of GGUF files."""

    content = bytes(11_000_000)

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(self.content).hexdigest()}"')
        self.send_header("Content-Length", len(self.content))
        self.end_headers()

    def do_GET(self):
        if "/api/" in self.path:
            names = ["README.md", "m-f16.gguf", "m-Q4_K_M.gguf"]
            tree = [{"type": "file", "path": name, "size": 1, "oid": "b"} for name in names]
            about = {
                "id": "owner/repo",
                "sha": "a" * 40,
                "siblings": [{"rfilename": n} for n in names],
            }
            body = json.dumps(tree if "/tree/" in self.path else about)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body.encode())
            return
        self.server.fetched.append(self.path.rpartition("/")[2])
        self.do_HEAD()
        self.wfile.write(self.content)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("model", "file"),
    [
        ("local", "smollm2-1.7b-instruct-q4_k_m.gguf"),
        ("local:owner/repo", "m-Q4_K_M.gguf"),
        ("local:owner/repo/m-f16.gguf", "m-f16.gguf"),
    ],
)
def test_a_published_gguf_is_announced_and_fetched_once(model, file):
    write("t.yaml", "agents: {a: Answers}\nchecks: []")
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelHub) as hub:
        hub.fetched = []
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": "hf",
            "MOOTHALL_CACHE": "cache",
        }
        first, second = (moothall("run", "t.yaml", "Go", "--model", model, env=env) for _ in "12")
        hub.shutdown()
    assert hub.fetched == [file], first.stderr
    assert ("(0.01 GB)" in first.stderr, "Downloading" in second.stderr) == (True, False)
    assert "whole GGUF" in second.stderr  # the file is all zeros


def is_server(process):
    try:
        return "server.py" in " ".join(process.cmdline())
    except psutil.Error:
        return False


@pytest.mark.parametrize(
    ("source", "says"), [("gone.gguf", "no file gone.gguf"), ("junk.gguf", "whole GGUF")]
)
def test_a_missing_or_broken_file_is_named(source, says):
    write("junk.gguf", "not a model")
    with pytest.raises(MoothallError, match=says):
        Team("t", [Agent("a", model=f"local:{source}")], checks=[]).run_sync("Go")
