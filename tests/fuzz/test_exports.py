"""A damaged export never verifies as another."""

import json
import random

from support.fuzzing import EFFORT, with_noise, with_odd_value
from support.teams import ask, saying

from moothall import Artifact, Completion, MoothallError, Team, checks
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export


async def test_an_export_that_was_changed_never_verifies_as_something_else():
    right = Completion("right é", {"n": 0.1}, [Artifact.of("a.txt", "file")])
    result = await Team("t", [saying("wrong", right)], checks=[checks.Contains("right")]).run("Go")
    lines = await ask(requests.Export(room=result.room))
    chance = random.Random(1)
    original = verify_export("\n".join(lines), result.receipt.key)
    assert original.intact
    for _ in range(600 * EFFORT):
        place = chance.randrange(len(lines))
        changed = list(lines)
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
