"""Slips that people make in settings files are forgiven, or named."""

import pytest

from moothall.config.records import read_records
from moothall.config.yaml_file import YamlFile
from moothall.errors import SetupError, suggest_name


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "- {goal: Add, expected: two}"),
        ("a.jsonl", '{"goal": "Add", "expected": "two"}'),
        ("a.csv", "goal,expected\nAdd,two"),
    ],
)
def test_a_file_that_was_copied_with_its_code_fence_reads_the_same(tmp_path, name, text):
    (path := tmp_path / name).write_text(f"```{path.suffix[1:]}\n{text}\n```\n")
    [record] = read_records(path, "cases", ("goal",))
    assert record.fields == {"goal": "Add", "expected": "two"}


def test_a_non_breaking_space_that_spoils_yaml_is_named(tmp_path):
    (path := tmp_path / "team.yaml").write_text("flow: qav\nname:\xa0x\nagents: {}\n", "utf-8")
    with pytest.raises(SetupError, match=r"team\.yaml:2: A space here is a non-breaking one"):
        YamlFile(path)


def test_a_name_in_capitals_gets_a_suggestion():
    assert suggest_name("NUMERIC", ["exact", "numeric"]) == "Did you mean 'numeric'?"
