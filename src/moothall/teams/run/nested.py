"""A team at work for a member of another room: in a child room, on that work's budget."""

import json
from contextlib import suppress
from dataclasses import replace

from pydantic_core import to_jsonable_python

from moothall.checks.judged.prompts import background_passages
from moothall.client.follower import RoomFollower
from moothall.client.room_log import RoomLog
from moothall.config.inputs import InputFile
from moothall.errors import BudgetSpent, MoothallError
from moothall.formats.text import contains_json, decode_artifact, is_document
from moothall.parsing.verdicts import parse_verdict
from moothall.protocol.values import digest_of
from moothall.protocol.views.results import Question, Result
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import Conclude, Decline
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Verdict
from moothall.runtime.tool_uses import read_author_tool_uses
from moothall.runtime.work import Draft, Work, askers_files, members_files
from moothall.teams.run import start
from moothall.teams.spec.loaded import LoadedTeam
from moothall.threads import release_slot


async def run_child_room(
    blueprint: LoadedTeam, goal: str, options: start.RunOptions, work: Work
) -> Result:
    """The work may open more rooms, so this reserves half of what is left, and more at need."""
    options = {**options, "files": start.list_files(options)}
    result, spent = await _run(blueprint, goal, options, work, share=0.5), None
    while result.usage != spent and await _was_held_short(blueprint, options, work, result):
        spent, result = result.usage, await _run(blueprint, goal, options, work, share=0.5)
    return result


async def _run(
    blueprint: LoadedTeam, goal: str, options: start.RunOptions, work: Work, share: float
) -> Result:
    release_slot()
    # Work that is delivered again, after a reply or a crash, finds its room and carries it on.
    given = [given.model_dump(exclude_defaults=True) for given in start.load_inputs(options)]
    rest = {name: value for name, value in options.items() if name not in ("inputs", "files")}
    source = blueprint.compile(None).charter.source
    key = digest_of([work.key, blueprint.spec.name, source, goal, given, to_jsonable_python(rest)])

    work.context.child_keys.append(key)

    async def pass_up(question: Question) -> str:
        return work.context.ask(question.text, f"{key}/{question.number}")

    kit, parent = work.meter.resources, start.ParentWork(work.context.lease, share)
    attendant = RoomFollower(replier=pass_up)
    result = await start.run_team_on(
        work.context.client,
        blueprint.as_child_of(kit),
        goal,
        {**options, "key": key},
        kit.address,
        attendant,
        parent,
    )
    work.meter.disclose(unseen=result.unseen, models=result.models)
    return result


async def _was_held_short(
    blueprint: LoadedTeam, options: start.RunOptions, work: Work, result: Result
) -> bool:
    """Whether it ran out of the tokens or dollars that its parent gave it, and not of its own."""
    if result.limit not in ("tokens", "usd"):
        return False
    own = blueprint.with_budget(options.get("budget")).spec.budget
    given = (await RoomLog.read(work.context.client.hub, result.room)).state.charter.budget
    return bool(getattr(given, result.limit) < getattr(own, result.limit))


async def perform_as_member(blueprint: LoadedTeam, work: Work) -> object:
    """The team as a member. Given the floor, it works on the whole goal."""
    if work.poll:
        return Decline("A team does not vote.")
    if work.draft:
        work = await _for_review(work, work.draft)
    goal = work.goal if work.kind == "turn" else work.prompt
    options = _handed_down(blueprint, work)
    result = await _run(blueprint, goal, options, work, share=1)
    if result.answer is None:
        why = f"Its room {result.room} ended as {result.status}. {result.reason}"
        if await _was_held_short(blueprint, options, work, result):
            raise BudgetSpent(why, "usd" if result.limit == "usd" else "tokens")
        if result.status == "inconclusive":  # another try takes the room up where it stopped
            raise MoothallError(why)
        return Decline(why)
    content = (result.answer, to_jsonable_python(result.data), tuple(result.artifacts))
    if work.draft:
        shown = [
            work.prompt,
            *work.inputs.values(),
            *filter(None, map(decode_artifact, work.artifacts)),
        ]
        return result.data or _verdict_in(result.answer, "\n".join(shown))
    if work.kind == "task":
        return Completion(*content)
    return Conclude(*content) if "conclude" in work.moves else result.answer


async def _for_review(work: Work, draft: Draft) -> Work:
    """With all that a judge is shown besides the request and the draft's text, as further files."""
    drafted = (Artifact.of(f"draft/{file.name}", file.content) for file in draft.artifacts)
    files = list(askers_files(work))
    for file in (*members_files(work), *drafted):
        if is_document(file.content) or decode_artifact(file) is not None:
            files.append(file)
        else:  # a team's model would stop at a file that it cannot read
            work.meter.disclose(unseen=[file.name])
    if draft.data is not None and not contains_json(draft.text, draft.data):
        files.append(Artifact.of("draft-data.json", json.dumps(draft.data, ensure_ascii=False)))
    if seen := background_passages(work, await read_author_tool_uses(work)):
        text = "\n\n".join(passage.text for passage in seen)
        files.append(Artifact.of("seen-by-the-author.txt", text))
    return replace(work, artifacts=files)


def _verdict_in(answer: str, shown: str) -> Verdict:
    """A team may say `inconclusive`, which a model's opinion cannot."""
    with suppress(ValueError):
        if answer.strip() not in shown:
            return VERDICT_ADAPTER.validate_json(answer)
    try:
        return parse_verdict(answer, shown)
    except ValueError as error:
        return Verdict("inconclusive", f"Its verdict was unreadable: {error!s:.300}.")


def _handed_down(blueprint: LoadedTeam, work: Work) -> start.RunOptions:
    """The team gets the inputs that it declares, or all if it declares none, and every file."""
    declared, files = blueprint.spec.inputs, {file.digest: file for file in work.artifacts}
    inputs: dict[str, InputFile] = {}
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
        "metadata": work.brief.metadata,
    }
