import json
import random
import re
import traceback
from collections import Counter
from pathlib import Path

from ruamel.yaml import YAML
from support.commands import write
from support.fuzzing import EFFORT, with_noise, with_odd_value
from support.teams import ask, saying

from moothall import Artifact, Completion, MoothallError, Team, checks
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export
from moothall.teams.catalogue import copy_template, list_templates

FLOWS = Path(__file__).parents[2] / "docs" / "flows.md"


def test_a_team_file_loads_or_gets_one_line():
    chance, outcomes = random.Random(1), Counter()
    files = [copy_template(name, Path(name)) for name in list_templates()]
    examples = re.findall(r"```yaml\n(.*?)```", FLOWS.read_text(), re.S)
    files += [write(f"{n}.yaml", text) for n, text in enumerate(examples) if "agents:" in text]
    for file in files:
        value = YAML(typ="safe").load(text := file.read_text())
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


async def test_an_export_that_was_changed_never_verifies_as_something_else():
    right = Completion("right é", {"n": 0.1}, [Artifact.of("a.txt", "file")])
    result = await Team("t", [saying("wrong", right)], checks=[checks.Contains("right")]).run("Go")
    lines, chance = await ask(requests.Export(room=result.room)), random.Random(1)
    original = verify_export("\n".join(lines), result.receipt.key)
    assert original.intact
    for _ in range(600 * EFFORT):
        place, changed = chance.randrange(len(lines)), list(lines)
        odd = json.dumps(with_odd_value(json.loads(lines[place]), chance))
        changed[place] = odd if chance.random() < 0.7 else with_noise(lines[place], chance)
        try:
            found = verify_export("\n".join(changed), result.receipt.key)
        except MoothallError:
            assert place == 0
            continue
        assert found.model_dump_json()
        if found.intact:
            assert found == original
            assert list(map(json.loads, changed[1:])) == list(map(json.loads, lines[1:]))
