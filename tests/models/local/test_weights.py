"""A local model's weights are found on disk, or downloaded once."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import gguf
import numpy as np
import pytest
from support.commands import moothall, write

from moothall import MoothallError
from moothall.models.local import weights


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


def cached_weights(source):
    """Return the weights that a command has cached. Any further download fails the test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOOTHALL_CACHE", "cache")
        patch.setattr(weights, "_fetch", lambda *_: pytest.fail("It was downloaded again."))
        return weights.ensure_weights(source)


@contextmanager
def model_hub(*names):
    with ThreadingHTTPServer(("127.0.0.1", 0), ModelHub) as hub:
        hub.names = names
        hub.fetched = []
        hub.env = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": "hf",
            "MOOTHALL_CACHE": "cache",
        }
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        yield hub
        hub.shutdown()


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("", "SmolLM3-Q4_K_M.gguf"),
        ("owner/repo", "m-Q4_K_M.gguf"),
        ("owner/repo/m-f16.gguf", "m-f16.gguf"),
    ],
)
def test_a_published_gguf_is_downloaded_with_a_notice(source, file):
    write("t.yaml", "agents: {a: Answers}\nchecks: []")
    model = f"local:{source}".removesuffix(":")
    with model_hub("README.md", "m-f16.gguf", "m-Q4_K_M.gguf") as hub:
        ran = moothall("run", "t.yaml", "Go", "--model", model, env=hub.env)
    assert hub.fetched == [file], ran.stderr
    assert "(0.01 GB)" in ran.stderr
    assert "whole GGUF" in ran.stderr  # the file is all zeros
    assert cached_weights(source or weights.DEFAULT_SOURCE).read_bytes() == ModelHub.content


def test_a_gguf_is_downloaded_only_once():
    write("t.yaml", "agents: {a: Answers}\nchecks: []")
    with model_hub("m-Q4_K_M.gguf") as hub:
        first, second = (
            moothall("run", "t.yaml", "Go", "--model", "local:owner/repo", env=hub.env)
            for _ in range(2)
        )
    assert hub.fetched == ["m-Q4_K_M.gguf"]
    assert "Downloading" in first.stderr
    assert "Downloading" not in second.stderr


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
        ran = moothall("run", "t.yaml", "Go", "--model", f"local:{source}", env=hub.env)
    assert hub.fetched == PARTS, ran.stderr
    first = cached_weights(source)
    assert (first.name, sorted(part.name for part in first.parent.iterdir())) == (PARTS[0], PARTS)


def test_a_model_in_parts_is_loaded_by_its_first():
    write_parts()
    assert weights.ensure_weights(PARTS[2]).name == PARTS[0]


def test_the_digest_of_a_model_in_parts_covers_them_all():
    write_parts()
    before = weights.sample_digest(Path(PARTS[0]))
    write(PARTS[1], "other weights")
    assert weights.sample_digest(Path(PARTS[0])) != before


def test_a_missing_part_is_named():
    write_parts()
    Path(PARTS[1]).unlink()
    with pytest.raises(MoothallError, match=f"{PARTS[1]} is missing"):
        weights.ensure_weights(PARTS[0])
