"""The embedded model, with real weights from Hugging Face."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gguf
import numpy as np
import psutil
import pytest
from support.commands import finish, moothall, write
from support.machine import needs, until

from moothall import Agent, MoothallError, Team
from moothall.models.local import weights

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
            names = self.server.names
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


@contextmanager
def model_hub(*names):
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelHub) as hub:
        hub.names, hub.fetched = names, []
        hub.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": "hf",
            "MOOTHALL_CACHE": "cache",
        }
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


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
    with model_hub("README.md", "m-f16.gguf", "m-Q4_K_M.gguf") as hub:
        first, second = (
            moothall("run", "t.yaml", "Go", "--model", model, env=hub.env) for _ in "12"
        )
    assert hub.fetched == [file], first.stderr
    assert ("(0.01 GB)" in first.stderr, "Downloading" in second.stderr) == (True, False)
    assert "whole GGUF" in second.stderr  # the file is all zeros


PARTS = [f"m-Q4_K_M-0000{number}-of-00003.gguf" for number in (1, 2, 3)]


def write_parts():
    writer = gguf.GGUFWriter(Path("m-Q4_K_M.gguf"), "llama", split_max_tensors=1)
    for name in "abc":
        writer.add_tensor(name, np.zeros(8, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.mark.parametrize("source", ["owner/repo", f"owner/repo/Q4/{PARTS[1]}"])
def test_all_parts_of_a_split_gguf_are_fetched_once_even_if_one_was_kept_alone(source, monkeypatch):
    write("t.yaml", "agents: {a: Answers}\nchecks: []")
    monkeypatch.setenv("MOOTHALL_CACHE", "cache")
    write_parts()
    weights.cache_path(source).parent.mkdir(parents=True)
    Path(PARTS[0]).replace(weights.cache_path(source))

    with model_hub("m-f16.gguf", *(f"Q4/{name}" for name in reversed(PARTS))) as hub:
        for _ in range(2):
            ran = moothall("run", "t.yaml", "Go", "--model", f"local:{source}", env=hub.env)
    assert hub.fetched == PARTS, ran.stderr
    first = weights.ensure_weights(source)
    assert (first.name, sorted(part.name for part in first.parent.iterdir())) == (PARTS[0], PARTS)


def test_a_model_in_parts_on_disk_is_loaded_by_its_first_and_told_apart_by_all():
    write_parts()
    first = weights.ensure_weights(PARTS[2])
    before = weights.sample_digest(first)
    write(PARTS[1], "other weights")
    assert (first.name, weights.sample_digest(first) == before) == (PARTS[0], False)
    Path(PARTS[1]).unlink()
    with pytest.raises(MoothallError, match=f"{PARTS[1]} is missing"):
        weights.ensure_weights(PARTS[0])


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
