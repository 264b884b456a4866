"""Loading users' Python files."""

from pathlib import Path

import pytest

from moothall.config.user_code import load_object


@pytest.mark.parametrize("helper", ["rates.py", "rates/__init__.py"])
def test_each_team_imports_its_own_helper_although_they_have_one_name(helper, tmp_path):
    for rate in ("5", "7"):
        (tmp_path / rate / helper).parent.mkdir(parents=True)
        (tmp_path / rate / helper).write_text(f"RATE = {rate}")
        for file in ("agent.py", "check.py"):
            (tmp_path / rate / file).write_text("from rates import RATE")

    def load(file, rate):
        return load_object(f"{file}:RATE", Path(tmp_path, rate))

    assert [load(file, rate) for file in ("agent.py", "check.py") for rate in "57"] == [5, 7, 5, 7]
