"""A whole team as one member of another: it answers each task in a room of its own."""

from pydantic_core import to_jsonable_python

from moothall.client.work import Work
from moothall.errors import BudgetSpent, MoothallError
from moothall.protocol.content import Completion
from moothall.protocol.values import digest_of
from moothall.reading.inputs import File
from moothall.teams import runs
from moothall.teams.blueprint import Blueprint


async def answer(blueprint: Blueprint, work: Work) -> Completion:
    spec, left = blueprint.spec, work.meter.allowance
    if left.tokens < 1:
        raise BudgetSpent(f"The budget has no tokens left for the team {spec.name}.")
    blueprint = blueprint.within(left)

    # The team gets the inputs that it declares, or all if it declares none, and every file.
    files = {artifact.digest: artifact for artifact in work.artifacts}
    inputs: dict[str, File] = {}
    for given in work.brief.inputs:
        if given.name in spec.inputs or not spec.inputs:
            inputs[given.name] = (
                files[given.artifact.digest] if given.artifact else given.text or ""
            )
    rejected = work.feedback and f"An earlier answer was turned down: {work.feedback}"
    options: runs.RunOptions = {
        "inputs": inputs,
        "files": [file for file in files.values() if file not in inputs.values()],
        "instruction": f"{work.instruction}\n{rejected}".strip(),
        "data": work.data,
        # Work that is delivered again after a crash finds its room, and carries it on.
        "key": digest_of(
            [work.key, work.feedback, dict(left), blueprint.line_up(None).charter.source]
        ),
    }
    address, depth = work.meter.kit.address, work.brief.depth + 1
    result = await runs.run(blueprint, work.prompt, options, address, depth=depth)
    if result.usage.calls:
        await work.meter.record("team", f"team:{spec.name}", result.usage)
    if result.answer is None:
        error = BudgetSpent if result.status == "exhausted" else MoothallError
        raise error(f"Its room {result.room} ended as {result.status}. {result.reason}")
    return Completion(result.answer, to_jsonable_python(result.data), tuple(result.artifacts))
