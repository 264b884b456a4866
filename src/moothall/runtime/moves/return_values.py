"""Convert whatever an agent's code returns, such as a string or a bool, into a move."""

import json
from contextlib import suppress
from dataclasses import replace

from pydantic_core import to_jsonable_python

from moothall.parsing.code.layout import mark_unrun_blocks
from moothall.parsing.json_reply import extract_json
from moothall.protocol.values import JsonObject
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.board import Poll
from moothall.protocol.work.content import Artifact, Completion, contents_by_name
from moothall.protocol.work.moves import AnyMove, Ask, Conclude, Decline, Say, Vote
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Verdict


def to_move(value: object, brief: Brief) -> AnyMove:
    """Return the move that the value means in this work: a verdict, a vote or an answer."""
    if isinstance(value, Ask | Decline):
        return value
    if brief.draft is not None:
        return _to_verdict(value)
    if brief.poll and not brief.poll.takes_bids:
        return _to_vote(value, brief.poll, brief.goal)
    move = value if isinstance(value, AnyMove) else _to_content(value, brief)
    if isinstance(move, Conclude) and brief.kind == "task" and not move.completion.is_blank:
        move = move.completion  # it concludes only the task
    if not isinstance(move, Completion | Conclude):
        return move
    if brief.output and move.data is None:
        move = _with_parsed_data(move, brief.output)
    if brief.runs_code and not brief.workspace:  # there, the code that is run is in the patch
        files = contents_by_name(move.artifacts)
        move = replace(move, text=mark_unrun_blocks(move.text, files, brief.goal))
    return move


def is_bool(value: object) -> bool:
    """Return whether the value is Python's bool or NumPy's."""
    return type(value).__name__ in ("bool", "bool_")


def _with_parsed_data(move: Completion | Conclude, schema: JsonObject) -> Completion | Conclude:
    # Only enough of the schema to find the value. The rest is the asker's, and may be slow.
    outline: JsonObject = {key: schema[key] for key in ("type", "required") if key in schema}
    try:
        return type(move)(move.text, extract_json(move.text, outline), move.artifacts)
    except ValueError:  # the gate will say what is wrong with it
        return move


def _to_content(value: object, brief: Brief) -> AnyMove:
    match value:
        case str() if "say" in brief.moves:
            return Say(value)
        case str() if brief.kind == "turn" and value.strip():
            return Conclude(value)
        case str() | None:
            return Completion(value or "")
        case Artifact():
            return Completion(artifacts=(value,))
    data = to_jsonable_python(value)
    return Completion(json.dumps(data, ensure_ascii=False, allow_nan=False), data)


def _to_verdict(value: object) -> Completion:
    """Return a completion whose data is the verdict, or an empty one if the value is none."""
    if is_bool(value):
        value = Verdict("pass" if value else "reject")
    if isinstance(value, str):
        # Only text that is wholly a verdict counts, since a validator may be quoting the draft.
        with suppress(ValueError):
            value = VERDICT_ADAPTER.validate_json(value)
    if isinstance(value, Verdict | dict):
        return Completion(data=to_jsonable_python(value))
    return value if isinstance(value, Completion) else Completion()


def _to_vote(value: object, poll: Poll, goal: str) -> Vote | Decline:
    """Return the vote that the value means. To repeat an option's words is to vote for it."""
    is_quorum = poll.about == "conclusion"
    options = [option.text for option in poll.options]
    match value:
        case Vote():
            return value
        case Verdict():
            return Vote() if is_quorum and value.outcome == "pass" else Decline(value.reason[:2000])
        case Conclude() if is_quorum and value.completion.is_blank:
            return Vote()
        case Conclude() | Completion():
            wordings = (value.text, mark_unrun_blocks(value.text, {}, goal))
            alike = [number for number, option in enumerate(options, 1) if option in wordings]
            # Drafts with the same words may differ in their files.
            same = [n for n in alike if poll.options[n - 1].artifacts == value.artifacts]
            if alike:
                return Vote((same or alike)[0])
            return Decline("It concludes otherwise.")
        case str() if value in options:
            return Vote(options.index(value) + 1)
        case _ if is_bool(value):
            return Vote() if is_quorum and value else Decline()
        case int() if value > 0:
            return Vote(value)
    return Decline(str(getattr(value, "text", value) or "")[:2000])
