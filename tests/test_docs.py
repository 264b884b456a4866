"""The examples in the README and the manual work, and their links lead somewhere."""

import ast
import asyncio
import json
import re
import runpy
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from support.commands import write
from support.teams import ask

import references
from moothall import MoothallError, Team
from moothall.evals.cases.case import load_cases
from moothall.protocol import requests
from moothall.teams.catalogue import find_team_file, list_templates
from moothall.teams.policy_file import load_policy

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "docs" / "reference"
PAGES = [ROOT / "README.md", ROOT / "SECURITY.md", *sorted(ROOT.glob("docs/**/*.md"))]


def examples(language):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, code in enumerate(
            re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8")), start=1
        )
    ]


@cache
def team_file_validator():
    return Draft7Validator(json.loads((REFERENCE / "team.schema.json").read_text("utf-8")))


def schema_errors(text):
    return [
        error.message for error in team_file_validator().iter_errors(YAML(typ="safe").load(text))
    ]


@cache
def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings}


def link_works(target, anchor):
    return target.exists() and (not anchor or anchor in anchors_in(target))


def run_example(code):
    """Run an example with its tests. Fail unless it proves something and all its rooms deliver."""
    names = runpy.run_path(str(write("example.py", code)))
    for name, function in names.items():
        if name.startswith("test_"):
            function()
    statuses = {room.status for room in asyncio.run(ask(requests.ListRooms()))}
    assert statuses <= {"delivered"}, "a room did not deliver"
    has_assertion = any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(code)))
    assert statuses or has_assertion, "the example opens no room and asserts nothing"


@pytest.fixture(autouse=True)
def slug_tests():
    write("test_slug.py", "from solution import slugify\nassert slugify('A b') == 'a-b'")


@pytest.fixture
def hosted_models(provider, monkeypatch):
    """Stand in for the providers that the examples name, with a server on loopback."""
    provider.will("def slugify(text): return '-'.join(text.lower().split())")
    for name, address in (("OPENAI", provider.url), ("ANTHROPIC", provider.root)):
        monkeypatch.setenv(f"{name}_API_KEY", "key")
        monkeypatch.setenv(f"{name}_BASE_URL", address)


@pytest.mark.usefixtures("hosted_models")
@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_delivers(code):
    run_example(code)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("note = 'assert delivered'", "asserts nothing"),
        (
            "from moothall import Team, checks\n"
            "def author(work): return 'no'\n"
            "Team('t', [author], checks=[checks.Contains('assert')], attempts=1).run_sync('Go')",
            "did not deliver",
        ),
    ],
    ids=["idle", "rejected"],
)
def test_the_word_assert_in_a_string_does_not_make_an_example_pass(code, complaint):
    with pytest.raises(AssertionError, match=complaint):
        run_example(code)


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_team_file_loads(text):
    assert Team.load(write("example.yaml", text)).name
    assert not schema_errors(text)


@pytest.mark.parametrize("name", list_templates())
def test_a_template_fits_the_schema_for_editors(name):
    assert not schema_errors(find_team_file(name).read_text("utf-8"))


@pytest.mark.parametrize(
    "text",
    [
        "agnts: {a: Writes}",
        "agents: {a: {instrucions: Be brief}}",
        "agents: {a: {tools: [calculater]}}",
        "agents: {a: {strategy: {plan: {step: 3}}}}",
        "agents: {a: {agents: {b: Writes}, flow: chat}}",
        "{agents: {a: Writes}, checks: [max_words: many]}",
        "{agents: {a: Writes}, checks: [{judge: Fine, agre: all}]}",
        "{agents: {a: Writes}, budget: {dollars: 3}}",
        "{agents: {a: Writes}, model: {name: local, contxt: 512}}",
        "{agents: {a: Writes}, redact: [mail]}",
    ],
)
def test_a_mistake_is_caught_by_the_schema_as_by_the_loader(text):
    assert schema_errors(text)
    with pytest.raises(MoothallError):
        Team.load(write("example.yaml", text))


@pytest.mark.parametrize("text", examples("yaml cases"))
def test_a_file_of_cases_loads(text):
    assert all(case.score for case in load_cases(write("cases.yaml", text), {}, None))


@pytest.mark.parametrize("text", examples("yaml policy"))
def test_a_policy_loads(text):
    assert load_policy(write("policy.yaml", text)).checks


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name
)
def test_a_pages_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    broken = [
        (file, anchor)
        for file, anchor in links
        if not link_works(page.parent / (file or page.name), anchor)
    ]
    assert broken == []


def test_the_pages_that_the_source_mentions_exist():
    source = "".join(file.read_text("utf-8") for file in ROOT.glob("src/**/*.py"))
    mentions = set(re.findall(r"(docs/[\w/-]+\.md)#?([\w-]*)", source))
    assert mentions
    assert [
        (file, anchor) for file, anchor in mentions if not link_works(ROOT / file, anchor)
    ] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    pages = [page.relative_to(ROOT).as_posix() for page in ROOT.glob("docs/**/*.md")]
    assert [page for page in pages if f"({page})" not in readme] == []


def test_the_references_are_fresh():
    for name, text in references.files().items():
        assert (REFERENCE / name).read_text("utf-8") == text, "run `make references`"


def test_the_protocols_page_names_every_message():
    schema = (REFERENCE / "protocol.schema.json").read_text("utf-8")
    page = (ROOT / "docs" / "protocol.md").read_text("utf-8")
    for direction in ("ToHub", "FromHub"):
        for name in json.loads(schema)["$defs"][direction]["discriminator"]["mapping"]:
            assert f"`{name}`" in page
