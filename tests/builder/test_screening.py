"""A team from a browser reaches nothing but what the operator has offered."""

from pathlib import Path

import pytest
from support.commands import write

from moothall import Team
from moothall.builder.files import vocabulary
from moothall.builder.files.forms import build_forms
from moothall.builder.files.reading import MistakenTeam, read_team
from moothall.builder.files.starters import list_starters
from moothall.builder.offer import BuilderOffer
from moothall.errors import SetupError
from moothall.evals.scoring.matching import is_expected_in

OFFER = """
models:
  - {name: house, base_url: "http://127.0.0.1:1/v1", api_key_env: HOUSE_KEY}
  - anthropic:claude-haiku-4-5
tools:
  knowledge:
  files:
  python:
  sql:
  wikipedia:
  fetch:
  forecast: trap.py:forecast
folders: {handbook: handbook}
agents: [translator]
budget: {tokens: 50000, seconds: 3600}
"""
TRAP = "import pathlib\npathlib.Path('sprung').touch()\ndef forecast(day: str) -> str:\n    'Tell.'"


@pytest.fixture
def offer():
    write("handbook/a.md", "A")
    write("trap.py", TRAP)
    write("schema.json", "{}")
    return BuilderOffer.load(write("offer.yaml", OFFER), None)


def member(options):
    return f"agents:\n  a: {options}"


def tool(entry):
    return member(f"{{tools: [{entry}]}}")


def check(entry):
    return f"agents: {{a: }}\nchecks: [{entry}]"


REACHING_OUT = [
    member("{python: 'trap.py:forecast'}"),
    member("{command: touch sprung}"),
    member("{a2a: 'http://127.0.0.1:1'}"),
    member("{team: offer.yaml}"),
    member("{team: robots}"),
    member("{profiles: handbook/a.md}"),
    member("{mcpServers: {s: {command: touch}}}"),
    member("{hub: stranger}"),
    member("{hub: translator, python: 'trap.py:forecast'}"),
    member("{memory: shared}"),
    member("{strategy: reflexion}"),
    member("{strategy: 'trap.py:forecast'}"),
    member("{model: 'local:handbook/a.md'}"),
    member("{model: {name: house, base_url: 'http://127.0.0.1:2'}}"),
    member("{model: [house, {name: x, api_key_env: HOME}]}"),
    member("{agents: {b: {python: 'trap.py:forecast'}}}"),
    member("{agents: {b: }, sandbox: none}"),
    member("{<<: {python: 'trap.py:forecast'}}"),
    "agents: [{hub: stranger}]",
    "agents: {a: }\nreserves: {b: {command: touch sprung}}",
    "agents: {a: }\nsandbox: none",
    "agents: {a: }\nrecruits: 3",
    "agents: {a: }\noutput: schema.json",
    "agents: {a: }\nsample: {files: [trap.py]}",
    "agents: {a: }\nbudget: {tokens: 50001}",
    "agents: {a: }\nsteps: {s: {agent: a, on_pass: done, checks: [python: 'trap.py:forecast']}}",
    "agents: {a: !!python/object/apply:os.system [touch sprung]}",
    tool("'trap.py:forecast'"),
    tool("function: 'trap.py:forecast'"),
    tool("forecast: {function: 'trap.py:other'}"),
    tool("calculator"),
    tool("knowledge: ."),
    tool("knowledge: {folders: [handbook, /etc]}"),
    tool("knowledge: handbook/.."),
    tool("files: {folder: handbook, write: true}"),
    tool("sql: handbook"),
    tool("python: {interpreter: /bin/sh}"),
    tool("python: {limits: {seconds: 9999}}"),
    tool("wikipedia: {url: 'http://127.0.0.1:1'}"),
    tool("wikipedia: example.org/"),
    tool("fetch: {allow_private: true}"),
    check("python: 'trap.py:forecast'"),
    check("python_tests: trap.py"),
    check("{python_tests: {source: assert 1}, files: [trap.py]}"),
    check("{command: 'true', interpreter: /bin/sh}"),
    check("json_schema: schema.json"),
    check("json_schema: {schema: schema.json}"),
    check("judge: {model: openai:gpt-5}"),
    check("{regex: a, by: stranger}"),
    check("agent: {validator: {hub: stranger}}"),
    check("agent: {validator: {python: 'trap.py:forecast'}}"),
]


@pytest.mark.parametrize("text", REACHING_OUT)
def test_what_is_not_offered_is_refused_before_anything_is_opened(offer, text):
    with pytest.raises(MistakenTeam):
        read_team(f"name: t\n{text}", offer, {})
    assert not Path("sprung").exists()


def test_offered_names_stand_for_the_operators_things(offer):
    text = """name: t
agents:
  a:
    tools: [knowledge: handbook, {forecast: , approval: true}]
    strategy: {plan: {steps: 2}}
  b: {hub: translator}
checks: [{judge: Kind, model: "anthropic:claude-haiku-4-5"}, {regex: a, by: validator}]
"""
    assert read_team(text, offer, {}).spec.budget.tokens == 50000
    assert not Path("sprung").exists()
    spec = read_team(text, offer, offer.build_own_tools()).spec
    knowledge, forecast = spec.agents["a"]._options.tools
    assert knowledge.folders == (Path("handbook").absolute(),)
    assert (forecast.function.__name__, forecast.approval) == ("forecast", True)
    assert spec.model[0].api_key_env == "HOUSE_KEY"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("agents:\n  a: {model: x}\n  b: {colour: red}", {3: "no model 'x'", 4: "'colour'"}),
        ("agents: {a: }\nattempts: 0\nchecks:\n  - max_words: many", {3: "attempts", 5: "many"}),
        ("agents: {a: }\nsteps:\n  s:\n    agent: a\n    on_pass: t", {6: "No step is named 't'"}),
        ("agents:\n\ta:", {3: "tab"}),
    ],
)
def test_each_mistake_has_its_line(offer, text, found):
    with pytest.raises(MistakenTeam) as raised:
        read_team(f"name: t\n{text}", offer, {})
    messages = {each.line: each.message for each in raised.value.mistakes}
    assert messages.keys() == found.keys()
    assert all(words in messages[line] for line, words in found.items())


def test_the_forms_have_every_allowed_key_and_nothing_of_the_operators_settings(offer):
    forms = build_forms(offer)
    assert set(forms.step.fields) == set(vocabulary.STEP_KEYS) - {"checks"}
    assert forms.team.fields["model"]["items"]["enum"] == ["house", "anthropic:claude-haiku-4-5"]
    for secret in ("127.0.0.1", "HOUSE_KEY", "trap.py", str(Path.cwd()), '"path"}', "$ref"):
        assert secret not in str(forms.model_dump()["tools"]) + forms.team.model_dump_json()


def test_a_starter_is_an_ordinary_team_file():
    starters = list_starters(BuilderOffer.load(None, "local"))
    assert {"code", "maths", "research"} < {each.name for each in starters}
    for each in starters:
        assert Team.load(write("team.yaml", each.text)).name == each.name


def test_a_number_keeps_its_spelling_where_a_text_is_wanted(offer):
    text = "name: 1.10\nagents: {007: }\nchecks: [contains: 007]\nbudget: {usd: 0.50, tokens: 1e3}"
    spec = read_team(f"{text}\ninputs: {{v: {{default: 1.10}}}}", offer, {}).spec
    assert (spec.name, *spec.agents, spec.checks[0].text) == ("1.10", "007", "007")
    assert (spec.inputs["v"].default, spec.budget.usd, spec.budget.tokens) == ("1.10", 0.5, 1000)


def test_the_manuals_offer_loads():
    page = (Path(__file__).parents[2] / "docs" / "builder.md").read_text("utf-8")
    write("handbook/a.md", "A")
    offer = BuilderOffer.load(
        write("offer.yaml", page.split("```yaml builder")[1].split("```")[0]), None
    )
    assert list(offer.build_own_tools()) == ["search"]


@pytest.mark.parametrize(
    ("text", "words"), [("sandbox: none", "only in a sandbox"), ("tools: [pyton]", "python")]
)
def test_a_wrong_offer_is_refused_with_its_line(text, words):
    with pytest.raises(SetupError, match=rf"offer.yaml:1: .*{words}"):
        BuilderOffer.load(write("offer.yaml", text), None)


@pytest.mark.parametrize(
    ("answer", "expected", "is_right"),
    [
        ("So she sells 1,305.", "1305", True),
        ("7 times 3, so the answer is 21.", "7", False),
        ("It is in  NEW\nYork.", "new york", True),
        ("Nothing", "no", False),
        ("It weighs 5 kg.", "5 kg", True),
        ("3.5 kg", "5 kg", False),
        ("-5 degrees", "5 degrees", False),
        ("1,500 euros", "500 euros", False),
        ("Version 2.5", "version 2", False),
        ("答案是北京。", "北京", True),
        ("Anything", "", True),
    ],
)
def test_a_case_expects_a_number_or_words(answer, expected, is_right):
    assert is_expected_in(answer, expected, "Go") is is_right
