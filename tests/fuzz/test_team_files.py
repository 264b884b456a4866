"""A damaged team file either loads or gets a one-line error."""

import json
import random
import re
import traceback
from collections import Counter
from pathlib import Path

from ruamel.yaml import YAML
from support.commands import write
from support.fuzzing import EFFORT, with_noise, with_odd_value

from moothall import MoothallError, Team
from moothall.teams.catalogue import copy_template, list_templates

FLOWS = Path(__file__).parents[2] / "docs" / "flows.md"


def test_a_team_file_loads_or_gets_one_line():
    chance = random.Random(1)
    outcomes = Counter()
    files = [copy_template(name, Path(name)) for name in list_templates()]
    examples = re.findall(r"```yaml\n(.*?)```", FLOWS.read_text(), re.S)
    files += [write(f"{n}.yaml", text) for n, text in enumerate(examples) if "agents:" in text]
    for file in files:
        text = file.read_text()
        value = YAML(typ="safe").load(text)
        for _ in range(20 * EFFORT):
            odd = json.dumps(with_odd_value(value, chance))
            file.write_text(odd if chance.random() < 0.7 else with_noise(text, chance))
            try:
                Team.load(file).mermaid()
                outcomes["loads"] += 1
            except MoothallError as error:
                outcomes[f"{len(str(error).splitlines())} line"] += 1
            except Exception as error:
                outcomes[repr(error), traceback.format_tb(error.__traceback__)[-1]] += 1
    assert outcomes.keys() == {"loads", "1 line"}, outcomes
