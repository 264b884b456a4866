"""The embedded model runs, with real weights from Hugging Face."""

import json
from pathlib import Path

import psutil
import pytest
from support.commands import finish, write
from support.machine import needs, until

from moothall import Agent, MoothallError, Team
from moothall.models.local.sharing import ServerFolder

SMALL = "local:HuggingFaceTB/SmolLM2-135M-Instruct"


def test_two_first_runs_of_the_real_135m_model_finish_an_interrupted_one(spawn, home):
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
    [record] = until(lambda: list(home.glob("model-servers/*/*/server.json")), 200)
    server = psutil.Process(int(until(ServerFolder(record.parent).read_address)[0].split("-")[0]))
    for ended in map(finish, runs):
        result = json.loads(ended.stdout)
        assert "Paris" in result["answer"]
        assert result["usage"]["output_tokens"] > 0
        assert not result["usage"]["estimated"]
    until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
    assert sorted(path.suffix for path in (cache / "models").iterdir()) == [".gguf", ".lock"]


@pytest.mark.parametrize(
    ("source", "says"), [("gone.gguf", "no file gone.gguf"), ("junk.gguf", "whole GGUF")]
)
def test_a_missing_or_broken_file_is_named(source, says):
    write("junk.gguf", "not a model")
    with pytest.raises(MoothallError, match=says):
        Team("t", [Agent("a", model=f"local:{source}")], checks=[]).run_sync("Go")
