"""A team at work for a member of another room: in a child room, on that work's budget."""

from pydantic_core import to_jsonable_python

from moothall.client.work import Work
from moothall.errors import BudgetSpent, MoothallError
from moothall.protocol.content import Completion
from moothall.protocol.moves import Conclude, Decline
from moothall.protocol.results import Question, Result
from moothall.protocol.values import digest_of
from moothall.reading.inputs import File
from moothall.teams import runs
from moothall.teams.attending import Attendant
from moothall.teams.blueprint import Blueprint
from moothall.threads import give_up_place


async def run(blueprint: Blueprint, goal: str, options: runs.RunOptions, work: Work) -> Result:
    """The child's questions become the work's own, and so reach the asker at the top."""

    async def pass_up(question: Question) -> str:
        return work.ask(question.text)

    give_up_place()
    # Work that is delivered again, after a reply or a crash, finds its room and carries it on.
    what = [goal, options.get("instruction"), to_jsonable_python(options.get("data"))]
    key = digest_of([work.key, blueprint.line_up(None).charter.source, what, options.get("key")])
    kit = work.meter.kit
    return await runs.run_with(
        work.line.client,
        blueprint.under(kit),
        goal,
        {**options, "key": key},
        kit.address,
        Attendant(replier=pass_up),
        work,
    )


async def answer(blueprint: Blueprint, work: Work) -> object:
    """The team as a member. Given the floor, it works on the whole goal."""
    if work.poll:
        return Decline("A team does not vote.")
    goal = work.goal if work.kind == "turn" else work.prompt
    result = await run(blueprint, goal, _handed_down(blueprint, work), work)
    if result.answer is None:
        why = f"Its room {result.room} ended as {result.status}. {result.reason}"
        if result.status == "exhausted" and not _own_limit_binds(blueprint, work):
            raise BudgetSpent(why)
        if result.status == "inconclusive":  # another try takes the room up where it stopped
            raise MoothallError(why)
        return Decline(why)
    content = (result.answer, to_jsonable_python(result.data), tuple(result.artifacts))
    if work.kind == "task":
        return Completion(*content) if work.draft is None else result.data or result.answer
    return Conclude(*content) if "conclude" in work.moves else result.answer


def _handed_down(blueprint: Blueprint, work: Work) -> runs.RunOptions:
    """The team gets the inputs that it declares, or all if it declares none, and every file."""
    declared, files = blueprint.spec.inputs, {file.digest: file for file in work.artifacts}
    inputs: dict[str, File] = {}
    for given in work.brief.inputs:
        if given.name in declared or not declared:
            file = files[given.artifact.digest] if given.artifact else given.text or ""
            as_text = given.as_text and not declared
            inputs[given.name] = work.inputs[given.name] if as_text else file
    taken = {g.artifact.digest for g in work.brief.inputs if g.artifact and g.name in inputs}
    rejected = [f"An earlier answer was turned down: {r.feedback}" for r in work.brief.rejections]
    own = work.instruction if work.kind == "task" else ""
    return {
        "inputs": inputs,
        "files": [f for f in files.values() if f.digest not in taken and f.name not in inputs],
        "instruction": "\n".join([own, *rejected[-1:]]).strip(),
        "data": work.data,
    }


def _own_limit_binds(blueprint: Blueprint, work: Work) -> bool:
    """Whether the team was stopped by a limit that it set itself, and not by its parent's."""
    own, left = blueprint.spec.budget, work.brief.allowance
    limits = own.model_fields_set
    return any(getattr(own, name) < getattr(left, name, float("inf")) for name in limits)
