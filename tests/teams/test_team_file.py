import codecs
from pathlib import Path

import pytest
from support.commands import write

from moothall import MoothallError, Team

HELPERS = """
def echo(work):
    return work.prompt

def is_short(draft):
    return len(draft.text) < 20
"""
TEAM = """\
# Größe — 研究
name: écho
agents:
  研究员: {python: helpers.py:echo}
checks:
  - contains: "é"
  - python: helpers.py:is_short
  - max_words: {limit: 3, name: brief}
  - regex: ^c
    hidden: true
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_team_file_works_however_it_was_saved_and_from_any_folder(encoding, newline):
    Path("team").mkdir()
    mark = codecs.BOM_UTF16_BE if encoding == "utf-16-be" else b""
    for name, text in (("team/team.yaml", TEAM), ("team/helpers.py", HELPERS)):
        Path(name).write_bytes(mark + text.replace("\n", newline).encode(encoding))
    result = Team.load("team").run_sync("café")
    assert result.answer == "café"
    assert [v.check for v in result.verdicts] == ["contains", "is_short", "brief", "regex"]


AGENT = "agents:\n  a: {python: helpers.py:echo}\n"


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        (AGENT + "atempts: 2\n", 3, "Unknown key 'atempts'. Did you mean 'attempts'?"),
        (
            "agents:\n  a:\n    description: x\n    instrucions: y\n",
            4,
            "Did you mean 'instructions'?",
        ),
        (AGENT + "checks:\n  - contains: a\n  - contians: b\n", 5, "Did you mean 'contains'?"),
        (
            AGENT + "checks:\n  - judge:\n      rubric: x\n      modle: y\n",
            6,
            "Did you mean 'model'?",
        ),
        (AGENT + "checks:\n  - python_tests: nope.py\n", 4, "nope.py does not exist"),
        (AGENT + "checks:\n  - python_tests: {input: tests}\n", 4, "'tests' is not declared"),
        (AGENT + "checks:\n  - regex: '('\n", 4, "not a regular expression"),
        (AGENT + "checks:\n  - max_words: many\n", 4, "valid integer"),
        (AGENT + "checks:\n  - contains\n", 4, "'text' is missing"),
        (AGENT + "checks:\n  - agent: b\n", 4, "No agent is named 'b'"),
        (AGENT + "checks:\n  - json_schema: {type: thing}\n", 4, "not a JSON Schema"),
        (AGENT + "checks:\n  - python: helpers.py:is_shrot\n", 4, "Did you mean 'is_short'?"),
        (AGENT + "checks:\n", 3, "`checks: []` means none"),
        (AGENT + "budget:\n  turns: 3\n  token: 5\n", 5, "Did you mean 'tokens'?"),
        (AGENT + "budget: {turns: 0}\n", 3, "greater than 0"),
        (AGENT + "model: gpt-5\n", 3, "Unknown model 'gpt-5'"),
        (AGENT + "model:\n  - local\n  - opnai:gpt-5\n", 5, "Unknown model 'opnai:gpt-5'"),
        (
            AGENT + "model: {name: local, settings: {max_token: 5}}\n",
            3,
            "Did you mean 'max_tokens'?",
        ),
        (AGENT + "flow: qva\n", 3, "Did you mean 'qav'?"),
        (AGENT + "sandbox: chroot\n", 3, "'bubblewrap'"),
        (AGENT + "attempts: 1\nattempts: 2\n", 4, "duplicate key"),
        ("agents:\n  a: {python: gone.py:f}\n", 2, "Cannot read"),
        ("agents:\n  a: {}\n  b: {}\n  c: {}\n", 1, "this team has 3"),
        ("agents:\n\ta: {}\n", 2, "Indent with spaces"),
        ("name: x\n", 1, "'agents' is missing"),
        ("", 1, "Expected settings"),
    ],
)
def test_a_mistake_gets_one_line_with_its_place_and_remedy(text, line, says):
    write("helpers.py", HELPERS)
    with pytest.raises(MoothallError) as raised:
        Team.load(write("team.yaml", text))
    message = str(raised.value)
    assert message.startswith(f"team.yaml:{line}: ")
    assert says in message
    assert "\n" not in message


def test_an_alias_bomb_is_refused():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(MoothallError, match="expands to over"):
        Team.load(write("team.yaml", "\n".join(["k0: &k0 x", *levels])))


def test_an_optional_input_that_is_left_out_never_opens_the_gate():
    write("helpers.py", HELPERS)
    text = AGENT + "inputs: {tests: {required: false}}\nchecks: [python_tests: {input: tests}]\n"
    with pytest.raises(MoothallError, match="Nothing would check the answer"):
        Team.load(write("team.yaml", text)).run_sync("Go")


def test_escapes_as_json_writes_them_are_one_character_and_half_of_one_is_refused():
    text = '{"name": "%s", "agents": {"a": {"human": true}}}'
    assert Team.load(write("whole.yaml", text % r"\ud83d\ude00")).name == "😀"
    with pytest.raises(MoothallError, match=r"half\.yaml:1: .* half of a character"):
        Team.load(write("half.yaml", text % r"\ud83d"))
