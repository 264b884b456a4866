"""An author's conversation as a provider gets it: across rejections, crashes and a full window."""

import asyncio
import json
from itertools import pairwise

import pytest
from support.provider import Answer
from support.teams import run

from moothall import Agent, Team, checks, tools
from moothall.testing import ScriptedModel, Use

GOOD = [checks.Contains("good")]
AMPLE = {"tokens": 10_000_000}


def look(n: int, size: int = 1) -> str:
    """Look at a page."""
    return f"PAGE-{n} " + "é word" * (size // 7)


def looks(n, size=1, text=""):
    return Answer(text, calls=[("look", json.dumps({"n": n, "size": size}))], tokens=(9000, 20))


def sent(request):
    """The tools and messages of a request, without the marks that say what to cache."""

    def unmarked(value):
        return {key: each for key, each in value.items() if key != "cache_control"}

    body = json.loads(json.dumps(request.body), object_hook=unmarked)
    return [body.get("tools"), body.get("system"), *body["messages"]]


def count_new_beginnings(requests):
    conversations = map(sent, requests)
    return sum(later[: len(earlier)] != earlier for earlier, later in pairwise(conversations))


def on_wire(provider, wire, **options):
    url = provider.root if wire else provider.url
    return {"name": f"{wire}m", "base_url": url, **options}


@pytest.mark.parametrize("wire", ["", "anthropic:"])
def test_each_request_only_adds_to_the_one_before(provider, wire):
    cut_off = Answer("Half", cut_off=True)
    provider.will(
        *(looks(1, text="Hm."), cut_off, looks(2, 20_000), "bad 1"),
        *("bad 2", looks(3), "bad 3", "bad 4", "good"),
    )
    agent = Agent("a", model=on_wire(provider, wire), tools=[look])
    result, log = run("qav", agent, checks=GOOD, attempts=5, budget=AMPLE)
    assert result.answer == "good"
    assert len(log.of("observed")) == 3
    requests = [provider.requests[0], *provider.requests[2:]]  # the second was sent in vain
    assert count_new_beginnings(requests) == 0
    last = json.dumps(requests[-1].body)
    for text in ("PAGE-1", "PAGE-3", "bad 1", "bad 4", "could not be used"):
        assert last.count(text) == 1


def test_an_author_without_tools_keeps_its_drafts_and_is_sent_none_twice():
    model = ScriptedModel(["first draft", "second draft", "first draft", "good"])
    run("qav", Agent("a", model=model), checks=GOOD, attempts=4)
    assert [model.prompts[-1].count(text) for text in ("first draft", "second draft")] == [1, 1]


async def test_the_conversation_is_the_same_after_a_crash(provider):
    def pages():
        return [looks(n, 3000) for n in range(9)]

    team = Team(
        "t",
        [Agent("a", model=provider.model(context=6000), tools=[look])],
        checks=GOOD,
        budget=AMPLE,
    )
    provider.will(*pages(), "bad", *pages()[:3], Answer(hang=True), "good")
    events = []
    running = asyncio.create_task(team.run("Go", on_event=events.append))
    while len(provider.requests) < 14 and not running.done():
        await asyncio.sleep(0.02)
    running.cancel()
    await asyncio.wait([running])
    assert (await team.resume(events[0].room)).answer == "good"
    before, after = provider.requests[-2:]
    assert "removed to make room" in json.dumps(after.body)
    assert sent(after) == sent(before)


def test_the_next_model_of_a_ladder_gets_the_conversation_in_its_own_format(provider):
    provider.will(looks(1), looks(2), "bad", "good")
    ladder = [on_wire(provider, ""), on_wire(provider, "anthropic:")]
    assert run("qav", Agent("a", model=ladder, tools=[look]), checks=GOOD)[0].answer == "good"
    blocks = [block for each in provider.requests[-1].body["messages"] for block in each["content"]]
    calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
    results = {each["tool_use_id"]: each for each in blocks if each["type"] == "tool_result"}
    assert list(results) == calls
    assert "PAGE-2" in str(results[calls[1]])


CHOOSES = [{"thought": "", "tool": "look", "arguments": {"n": 7}}]
STOPS = [{"thought": "", "tool": "none"}]


@pytest.mark.parametrize(
    ("flow", "options", "replies"),
    [
        ("qav", {"strategy": "react"}, [*CHOOSES, *STOPS, "bad", *STOPS, "good"]),
        ("qav", {"strategy": "chain_of_thought"}, ["Hm", Use("look", n=7), "bad", "Hm", "good"]),
        (
            "autonomous",
            {},
            [Use("look", n=7), *({"move": "conclude", "text": t} for t in ("bad", "good"))],
        ),
    ],
)
def test_outcomes_outlast_a_rejection_under_a_strategy_and_on_a_turn(flow, options, replies):
    model = ScriptedModel(replies)
    result, _ = run(flow, Agent("a", model=model, tools=[look], **options), checks=GOOD)
    assert result.answer == "good"
    assert model.prompts[-1].count("PAGE-7") == 1


def test_an_author_sees_no_rivals_work():
    models = [ScriptedModel([Use("look", n=n), f"bad {n}", f"bad {n} again"]) for n in (1, 2)]
    rivals = [Agent(f"a{n}", model=model, tools=[look]) for n, model in enumerate(models)]
    run("competitive", *rivals, checks=GOOD, attempts=2)
    for own, model in enumerate(models, 1):
        assert f"PAGE-{own}" in model.prompts[2]
        assert f"PAGE-{3 - own}" not in model.prompts[2]


def test_under_redact_a_rebuilt_conversation_has_its_calls_and_no_original(provider):
    def owner(of: str) -> str:
        return "It is ann@example.org"

    provider.will(Answer("", calls=[("owner", '{"of": "help@example.org"}')]), "bad", "good")
    agent = Agent("a", model=provider.model(), tools=[owner])
    assert run("qav", agent, checks=GOOD, redact=["email"])[0].answer == "good"
    messages = provider.requests[-1].body["messages"]
    [outcome] = [each["content"] for each in messages if each["role"] == "tool"]
    assert outcome.startswith("It is ")
    assert "ann@example.org" not in json.dumps(messages)


def test_a_script_finds_the_files_that_scripts_wrote_before_the_rejection():
    write = Use("python", code="open('kept', 'w').write('KEPT')")
    model = ScriptedModel([write, "bad", Use("python", code="open('kept').read()[::-1]"), "good"])
    run("qav", Agent("a", model=model, tools=[tools.Python()]), checks=GOOD)
    assert "TPEK" in model.prompts[-1]


def test_long_work_is_compacted_rarely_and_keeps_its_beginning_and_its_notes(provider):
    rounds = [looks(n, 1500, "NOTE-A" if n == 0 else "") for n in range(60)]
    provider.will(*rounds, Answer("good", tokens=None))
    agent = Agent("a", model=provider.model(context=16_000), tools=[look])
    result, _ = run("qav", agent, budget=AMPLE)
    requests = provider.requests
    assert result.unseen == ["a: its earlier steps, except in an outline"]
    assert (
        max(len(json.dumps(each.body, ensure_ascii=False).encode()) for each in requests) < 48_000
    )
    assert 1 < count_new_beginnings(requests) < 8
    assert all(sent(each)[:4] == sent(requests[0])[:4] for each in requests)
    assert "NOTE-A" in json.dumps(requests[-1].body)
    texts = [json.dumps(each.body) for each in requests]
    warned = next(n for n, text in enumerate(texts) if "nearly full" in text)
    assert "removed to make room" not in texts[warned]
    assert all(f"PAGE-{n} " in text for n, text in enumerate(texts[1:]))


def test_an_outcome_that_was_removed_can_be_read_again_without_a_second_use():
    def read_the_first(prompt):
        assert "PAGE-0 " + "é word" * 100 not in prompt
        return Use("read_more", outcome=1, start=0)

    uses = [Use("look", n=n, size=2000) for n in range(9)]
    script = ScriptedModel([*uses, read_the_first, "Done"])
    model = {"name": "m", "backend": script, "context": 8000}
    assert run("qav", Agent("a", model=model, tools=[look]))[0].answer == "Done"
    assert "PAGE-0 " + "é word" * 100 in script.prompts[-1]


@pytest.mark.parametrize(
    ("status", "message", "size"),
    [
        (400, "This model's maximum context length is 4096 tokens.", 1500),
        (400, "the request exceeds the available context size, try increasing it", 1500),
        (413, "Payload Too Large", 1500),
        (400, "prompt is too long: 5000 tokens > 4096 maximum", 50_000),
    ],
)
def test_an_unknown_window_is_learnt_from_the_providers_refusal(provider, status, message, size):
    provider.rules = [lambda body: len(json.dumps(body)) > 14_000 and (status, message)]
    provider.will(*(looks(n, size) for n in range(12)), "bad", "good")
    agent = Agent("a", model=provider.model(), tools=[look])
    result, log = run("qav", agent, checks=GOOD, budget=AMPLE)
    assert result.answer == "good"
    assert not log.of("dropped")
    assert 0 < len(provider.refused) < 9
    assert count_new_beginnings(provider.requests[-2:]) == 0


def test_a_request_that_is_itself_too_long_ends_with_the_remedy(provider):
    provider.rules = [lambda body: (400, "This model's maximum context length is 8 tokens.")]
    result, _ = run("qav", Agent("a", model=provider.model(), tools=[look]))
    assert "Set its `context`" in result.reason


def test_a_judge_of_long_work_gets_the_latest_results_and_discloses_the_rest():
    calls = [Use("look", n=n, size=7000) for n in range(60)]
    author = Agent("a", model=ScriptedModel([calls, "Done"]), tools=[look])
    judge = ScriptedModel([{"reason": "Fine.", "outcome": "pass"}])
    result, _ = run("qav", author, checks=[checks.Judge(model=judge)], budget=AMPLE)
    assert "PAGE-59 " in judge.prompts[0]
    assert "what the authors' earlier calls gave" in result.verdicts[0].unseen


def test_a_judge_discloses_a_result_of_which_it_gets_only_the_start():
    author = Agent("a", model=ScriptedModel([Use("look", n=1, size=20_000), "Done"]), tools=[look])
    judge = ScriptedModel([{"reason": "Fine.", "outcome": "pass"}])
    result, _ = run("qav", author, checks=[checks.Judge(model=judge)])
    assert list(result.verdicts[0].unseen) == ["a part of what look gave"]


@pytest.mark.parametrize("window", [{"context": 6000}, {}])
def test_the_notes_of_a_model_without_tool_calls_are_compacted_too(provider, window):
    provider.rules = [lambda body: len(json.dumps(body)) > 20_000 and (413, "Too large")]
    choices = [{"tool": "look", "arguments": {"n": n, "size": 1500}} for n in range(20)]
    replies = [*map(json.dumps, choices), '{"tool": "none"}', "Done"]
    provider.will(*(Answer(reply, tokens=None) for reply in replies))
    agent = Agent("a", model=provider.model(tool_calls=False, **window), tools=[look])
    result, _ = run("qav", agent, budget=AMPLE)
    assert (result.answer, result.unseen) == (
        "Done",
        ["a: its earlier steps, except in an outline"],
    )
    assert "PAGE-19 " in json.dumps(provider.requests[-1].body)
