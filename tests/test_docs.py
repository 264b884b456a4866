"""The examples in the README and the manual run, with a provider on loopback."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML
from support.commands import write

import references
from moothall import MoothallError, Team
from moothall.evals.cases.case import load_cases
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


def misfits(text):
    schema = json.loads((REFERENCE / "team.schema.json").read_text("utf-8"))
    return [e.message for e in Draft7Validator(schema).iter_errors(YAML(typ="safe").load(text))]


@pytest.fixture(autouse=True)
def readers_folder(provider, monkeypatch):
    write("test_slug.py", "from solution import slugify\nassert slugify('A b') == 'a-b'")
    provider.will("def slugify(text): return '-'.join(text.lower().split())")
    for name, address in (("OPENAI", provider.url), ("ANTHROPIC", provider.root)):
        monkeypatch.setenv(f"{name}_API_KEY", "key")
        monkeypatch.setenv(f"{name}_BASE_URL", address)


@pytest.mark.parametrize("code", examples("python"))
def test_a_python_example_delivers(code, capsys):
    path = write("example.py", code)
    if "def test_" in code:
        assert subprocess.run([sys.executable, "-m", "pytest", "-q", path]).returncode == 0
        return
    runpy.run_path(str(path))
    assert "assert" in code or "delivered" in capsys.readouterr().out


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_team_file_loads(text):
    assert Team.load(write("example.yaml", text)).name
    assert not misfits(text)


@pytest.mark.parametrize("name", list_templates())
def test_a_template_fits_the_schema_for_editors(name):
    assert not misfits(find_team_file(name).read_text("utf-8"))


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
def test_the_schema_and_the_reader_both_catch_a_slip(text):
    assert misfits(text)
    with pytest.raises(MoothallError):
        Team.load(write("example.yaml", text))


@pytest.mark.parametrize("text", examples("yaml cases"))
def test_a_file_of_cases_loads(text):
    assert all(case.score for case in load_cases(write("cases.yaml", text), {}, None))


@pytest.mark.parametrize("text", examples("yaml policy"))
def test_a_policy_loads(text):
    assert load_policy(write("policy.yaml", text)).checks


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = (page.parent / (file or page.name)).read_text("utf-8", errors="replace")
        headings = re.findall(r"(?m)^#+ (.*)", target)
        anchors = [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
        assert not anchor or anchor in anchors


def test_the_references_are_fresh():
    for name, text in references.files().items():
        assert (REFERENCE / name).read_text("utf-8") == text, "run `make references`"


def test_the_protocols_page_names_every_message():
    schema = (REFERENCE / "protocol.schema.json").read_text("utf-8")
    page = (ROOT / "docs" / "protocol.md").read_text("utf-8")
    for direction in ("ToHub", "FromHub"):
        for name in json.loads(schema)["$defs"][direction]["discriminator"]["mapping"]:
            assert f"`{name}`" in page
