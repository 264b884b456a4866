"""Run a team in a child room, on the budget of a piece of work in another room."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic_core import to_jsonable_python

from moothall.checks.judged.evidence import place_in_text
from moothall.checks.judged.prompts import background_passages
from moothall.client.room import RoomCallbacks
from moothall.client.room_log import RoomLog
from moothall.config.inputs import InputFile
from moothall.errors import BudgetSpent, MoothallError
from moothall.formats.decoding import decode_artifact, is_document
from moothall.formats.text import unquoted_json
from moothall.parsing.verdicts import parse_verdict
from moothall.protocol.log.facts import Recalled
from moothall.protocol.values import digest_of, sha256
from moothall.protocol.views.results import Question, Result
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import Conclude, Decline
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Verdict
from moothall.runtime.prompts.passages import count_earlier_messages
from moothall.runtime.work import Draft, Work, askers_files, members_files
from moothall.teams.run.options import RunOptions, list_files, load_inputs
from moothall.teams.run.start import ParentWork, run_team_on
from moothall.teams.spec.loaded import LoadedTeam
from moothall.threads import release_slot, run_in_thread


async def run_child_room(team: LoadedTeam, goal: str, options: RunOptions, work: Work) -> Result:
    """Run a team for an agent's own code, which may open further child rooms.

    The room therefore reserves only half of the work's remaining budget. If that proves too little,
    it is resumed with half of the rest, for as long as it gets further.
    """
    options = {**options, "files": list_files(options)}  # an iterator could be read only once
    earlier_usage = None
    while True:
        result = await _run(team, goal, options, work, share=0.5)
        if result.usage == earlier_usage or not await _was_underfunded(team, options, work, result):
            return result
        earlier_usage = result.usage


async def perform_as_member(team: LoadedTeam, work: Work) -> object:
    """Do a member's task, turn or check with a whole team.

    On a turn it works on the whole goal if it may conclude, and else on what it was asked.
    """
    if work.poll:
        return Decline("A team does not vote.")
    if work.draft:
        work = await _with_review_files(work, work.draft)
    goal = work.goal if "conclude" in work.moves else work.prompt
    options = _options_for(team, work)
    # A team that validates finds the conversation among its files.
    earlier = () if work.draft else work.history[: count_earlier_messages(work)]
    recalled = Recalled(room=None, messages=tuple(earlier)) if earlier else None
    result = await _run(team, goal, options, work, share=1, recalled=recalled)
    if result.answer is None:
        why = f"Its room {result.room} ended as {result.status}. {result.reason}"
        if await _was_underfunded(team, options, work, result):
            raise BudgetSpent(why, "usd" if result.limit == "usd" else "tokens")
        if result.status == "inconclusive":  # another try resumes the room where it stopped
            raise MoothallError(why)
        return Decline(why)
    if work.draft:
        return result.data or _parse_team_verdict(result.answer, work)
    content = (result.answer, to_jsonable_python(result.data), tuple(result.artifacts))
    if work.kind == "task":
        return Completion(*content)
    return Conclude(*content) if "conclude" in work.moves else result.answer


async def _run(
    team: LoadedTeam,
    goal: str,
    options: RunOptions,
    work: Work,
    share: float,
    recalled: Recalled | None = None,
) -> Result:
    release_slot()  # this work only waits from here on, and the child's members may need its slot
    context = work.context
    key = await _child_key(team, goal, options, work)
    context.child_keys.append(key)

    async def ask_parents_asker(question: Question) -> str:
        return context.ask(question.text, f"{key}/{question.number}")

    result = await run_team_on(
        context.client,
        team.as_child_of(context.resources),
        goal,
        {**options, "key": key},
        context.resources.address,
        RoomCallbacks(on_question=ask_parents_asker),
        ParentWork(context, share),
        recalled=recalled,
    )
    context.disclose(unseen=result.unseen, models=result.models)
    return result


async def _child_key(team: LoadedTeam, goal: str, options: RunOptions, work: Work) -> str:
    """Return the key by which redelivered work, as after a crash, finds its child room again."""
    inputs = [given.model_dump(exclude_defaults=True) for given in load_inputs(options)]
    rest = {name: value for name, value in options.items() if name not in ("inputs", "files")}
    copy = work.context.copy
    if workspace := rest.pop("workspace", None):  # a copy has another path each time
        if copy and Path(str(workspace)) == copy.path:
            workspace = sha256(await run_in_thread(copy.diff))
        rest["workspace"] = workspace
    source = team.compile(None).charter.source
    # Not `work.key`, which a branch shares with its original. A child room has one parent.
    parent = f"{work.room}-{work.context.lease.work}"
    return digest_of([parent, team.spec.name, source, goal, inputs, to_jsonable_python(rest)])


async def _was_underfunded(
    team: LoadedTeam, options: RunOptions, work: Work, result: Result
) -> bool:
    """Return whether the room ran out of what its parent gave it, before its own limit."""
    if result.limit not in ("tokens", "usd"):
        return False
    own = team.with_budget(options.get("budget")).spec.budget
    log = await RoomLog.read(work.context.client.hub, result.room)
    return bool(getattr(log.state.charter.budget, result.limit) < getattr(own, result.limit))


async def _with_review_files(work: Work, draft: Draft) -> Work:
    """Add, as files, all that a judge would be shown besides the request and the draft's text."""
    drafted = (_as_review_file(file, draft) for file in draft.artifacts)
    files = list(askers_files(work))
    for file in (*members_files(work), *drafted):
        if is_document(file.content) or decode_artifact(file) is not None:
            files.append(file)
        else:  # a team's model would stop at a file that it cannot read
            work.context.disclose(unseen=[file.name])
    if data := unquoted_json(draft.text, draft.data):
        files.append(Artifact.of("draft-data.json", data))
    if passages := background_passages(work, await work.context.read_author_tool_uses()):
        text = "\n\n".join(passage.text for passage in passages)
        files.append(Artifact.of("seen-by-the-author.txt", text))
    return replace(work, artifacts=files)


def _as_review_file(file: Artifact, draft: Draft) -> Artifact:
    place = place_in_text(file, draft.text)
    content = f"(This file holds exactly {place}.)".encode() if place else file.content
    return Artifact.of(f"draft/{file.name}", content)


def _parse_team_verdict(answer: str, work: Work) -> Verdict:
    """Read a verdict that the team did not merely copy from what it was shown.

    Unlike a model's opinion, a team's JSON may also say `inconclusive`.
    """
    file_texts = filter(None, map(decode_artifact, work.artifacts))
    shown = "\n".join([work.prompt, *work.inputs.values(), *file_texts])
    with suppress(ValueError):
        if answer.strip() not in shown:
            return VERDICT_ADAPTER.validate_json(answer)
    try:
        return parse_verdict(answer, shown)
    except ValueError as error:
        return Verdict("inconclusive", f"Its verdict was unreadable: {error!s:.300}.")


def _options_for(team: LoadedTeam, work: Work) -> RunOptions:
    """Give the team the inputs that it declares, or all if it declares none, and every file."""
    brief = work.context.brief
    declared = team.spec.inputs
    files = {file.digest: file for file in work.artifacts}
    inputs: dict[str, InputFile] = {}
    passed_as_inputs = set()
    for given in brief.inputs:
        if declared and given.name not in declared:
            continue
        if given.artifact:
            passed_as_inputs.add(given.artifact.digest)
        if given.as_text and not declared:
            inputs[given.name] = work.inputs[given.name]
        elif given.artifact:
            inputs[given.name] = files[given.artifact.digest]
        else:
            inputs[given.name] = given.text or ""

    instruction = work.instruction if work.kind == "task" else ""
    if brief.rejections:
        instruction += f"\nAn earlier answer was turned down: {brief.rejections[-1].feedback}"
    options: RunOptions = {
        "inputs": inputs,
        "files": [
            file
            for file in files.values()
            if file.digest not in passed_as_inputs and file.name not in inputs
        ],
        "instruction": instruction.strip(),
        "data": work.data,
        "metadata": brief.metadata,
    }
    if work.workspace:
        options["workspace"] = work.workspace
    return options
