"""The traces, metrics and structured log of one room on a served hub."""

import json
from types import SimpleNamespace

import pytest
from support.commands import Processes, write
from support.hub import RunningHub
from support.machine import until
from support.provider import Answer, Provider
from support.traces import Collector

APP = """
from moothall import Agent
def look(what: str) -> str: return what
poet = Agent("poet", model={{"name": "qwen3:8b", "base_url": "{url}"}}, tools=[look])
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory, module_home):
    """Run one room whose agent calls a tool, and collect all that the hub tells of it."""
    with (
        Provider() as provider,
        Collector() as collector,
        Processes() as spawn,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in collector.env.items():
            patch.setenv(name, value)
        provider.will(Answer(calls=[("look", '{"what": "argword"}')]), "answerword")
        app = write(tmp_path_factory.mktemp("app") / "app.py", APP.format(url=provider.url))
        hub = RunningHub(spawn, module_home, ["--check", "max_words=5"], {"MOOTHALL_LOG": "json"})
        hub.join(f"{app}:poet")
        result = hub.http().post("/rooms?wait=60", json={"team": "poet", "goal": "goalword"})
        assert result.json()["answer"] == "answerword"
        until(lambda: len(collector.spans) == 6)
        refusal = hub.http().get(f"{hub.url}/metrics")
        metrics = hub.http("audrey", "auditor").get(f"{hub.url}/metrics").text
        hub.process.terminate()
        return SimpleNamespace(
            spans={span.name: span for span in collector.spans},
            exported=collector.raw.decode("latin-1"),
            refusal=refusal,
            metrics=metrics,
            log=hub.said + hub.process.communicate()[1],
        )


def test_one_trace_spans_the_hub_and_the_agents_process(seen):
    room = seen.spans["invoke_workflow poet"]
    poet = seen.spans["invoke_agent poet"]
    assert len({span.trace for span in seen.spans.values()}) == 1
    assert (room.service, poet.service) == ("moothall-serve", "moothall-join")
    assert poet.parent == seen.spans["invoke_agent validator"].parent == room.id


def test_model_calls_and_tools_are_spans_of_their_agent(seen):
    chat = seen.spans["chat qwen3:8b"]
    tool = seen.spans["execute_tool look"]
    assert chat.parent == tool.parent == seen.spans["invoke_agent poet"].id
    assert chat.attributes["gen_ai.usage.input_tokens"] == 100


def test_metrics_count_rooms_and_tokens(seen):
    assert 'moothall_rooms_ended_total{status="delivered"} 1.0' in seen.metrics
    assert 'moothall_tokens_total{direction="input",purpose="work"} 200.0' in seen.metrics


def test_metrics_are_not_for_askers(seen):
    assert seen.refusal.status_code == 403


def test_the_structured_log_has_a_line_for_an_event(seen):
    assert "ended" in [json.loads(line).get("kind") for line in seen.log.splitlines()]


@pytest.mark.parametrize("channel", ["exported", "metrics", "log"])
def test_no_channel_holds_content_or_a_token(seen, channel):
    for word in ("goalword", "argword", "answerword", "mh_"):
        assert word not in getattr(seen, channel)
