"""No settings file can exhaust memory, whichever reader takes it."""

import os

import pytest
from support.commands import write

from moothall import Artifact, MoothallError, Team, checks, tools
from moothall.evals.cases.case import load_cases
from moothall.formats.decoding import read_text
from moothall.teams.policy_file import load_policy

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60)
)
READERS = {
    "team": Team.load,
    "policy": load_policy,
    "cases": lambda path: load_cases(path, {}, None),
    "schema": checks.JsonSchema,
    "servers": tools.McpServers,
}


@pytest.mark.parametrize("text", [BOMB, MERGES, "a: &a [*a]"], ids=["list", "merge", "circle"])
@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_no_yaml_file_is_expanded_past_the_limit(read, text):
    with pytest.raises(MoothallError, match="expands to over 100000 values"):
        read(write("bomb.yaml", text))


@pytest.mark.parametrize("read", [*READERS.values(), Artifact.read, read_text])
def test_a_huge_file_is_refused_unread(read):
    os.truncate(huge := write("huge.yaml", ""), 10**12)
    with pytest.raises(MoothallError, match="yaml is over"):
        read(huge)
