"""A hub's own validator checks a change to a workspace that it has only as a snapshot."""

from support.repositories import write_files

from moothall import Team, checks


def test_the_stock_validator_runs_the_askers_command_on_the_change(start_hub):
    def author(work):
        changes = [{"tests/test_a.py": "def test_a(): ..."}, {"src/shop/__init__.py": "X = 2"}]
        write_files(work.workspace, changes[work.attempt - 1])
        return f"Draft {work.attempt}"

    test = "import shop\ndef test_a():\n    assert shop.X == 2"
    project = write_files("p", {"src/shop/__init__.py": "X = 1", "tests/test_a.py": test})
    check = checks.Command(input="test", fixes=True, by="validator")
    team = Team("t", [author], checks=[check], inputs={"test": {"type": "text"}})
    access = start_hub().access()
    result = team.run_sync("Mend", workspace=project, inputs={"test": "pytest -q"}, **access)
    assert [verdict.outcome for verdict in result.verdicts] == ["reject", "pass"]
    assert result.receipt.verdicts[0].independence == "operator"
    assert result.receipt.verdicts[0].ran.fixed == ("tests/test_a.py::test_a",)
