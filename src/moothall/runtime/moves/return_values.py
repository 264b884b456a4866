"""From whatever an agent's code returns to a move."""

import json
from contextlib import suppress
from dataclasses import replace

from pydantic_core import to_jsonable_python

from moothall.parsing.code.layout import mark_unrun_blocks
from moothall.parsing.json_reply import extract_json
from moothall.protocol.values import JsonObject
from moothall.protocol.views.brief import Brief
from moothall.protocol.work.board import Poll
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.moves import AnyMove, Ask, Conclude, Decline, Say, Vote
from moothall.protocol.work.verdicts import VERDICT_ADAPTER, Verdict


def to_move(value: object, brief: Brief) -> AnyMove:
    if isinstance(value, Ask | Decline):
        return value
    if brief.draft is not None:
        return _as_verdict(value)
    if brief.poll and not brief.poll.takes_bids:
        return _as_vote(value, brief.poll, brief.goal)
    move = value if isinstance(value, AnyMove) else _as_content(value, brief)
    if isinstance(move, Conclude) and brief.kind == "task" and not move.completion.is_blank:
        move = move.completion  # it concludes the task, and no more than that
    if brief.output and isinstance(move, Completion | Conclude) and move.data is None:
        # Only enough of the schema to find the value. The rest is the asker's, and may be slow.
        outline: JsonObject = {
            key: brief.output[key] for key in ("type", "required") if key in brief.output
        }
        with suppress(ValueError):  # the gate will say what is wrong with it
            move = type(move)(move.text, extract_json(move.text, outline), move.artifacts)
    if brief.runs_code and isinstance(move, Completion | Conclude):
        files = {artifact.name: artifact.content for artifact in move.artifacts}
        move = replace(move, text=mark_unrun_blocks(move.text, files, brief.goal))
    return move


def is_bool(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_")  # NumPy has its own


def _as_content(value: object, brief: Brief) -> AnyMove:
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


def _as_verdict(value: object) -> Completion:
    if is_bool(value):
        value = Verdict("pass" if value else "reject")
    if isinstance(value, str):
        # Only text that is wholly a verdict: a validator may be quoting the draft.
        with suppress(ValueError):
            value = VERDICT_ADAPTER.validate_json(value)
    if isinstance(value, Verdict | dict):
        return Completion(data=to_jsonable_python(value))
    return value if isinstance(value, Completion) else Completion()


def _as_vote(value: object, poll: Poll, goal: str) -> Vote | Decline:
    """A member that would conclude with the same words votes for them."""
    sole = poll.about == "conclusion"
    match value:
        case Vote():
            return value
        case Verdict():
            return Vote() if sole and value.outcome == "pass" else Decline(value.reason[:2000])
        case Conclude() if sole and value.completion.is_blank:
            return Vote()
        case Conclude() | Completion():
            texts = [option.text for option in poll.options]
            same = (value.text, mark_unrun_blocks(value.text, {}, goal))
            alike = (n for n, text in enumerate(texts, 1) if text in same)
            return (
                Vote(option) if (option := next(alike, 0)) else Decline("It concludes otherwise.")
            )
        case str() if value in (texts := [option.text for option in poll.options]):
            return Vote(texts.index(value) + 1)
        case _ if is_bool(value):
            return Vote() if sole and value else Decline()
        case int() if value > 0:
            return Vote(value)
    return Decline(str(getattr(value, "text", value) or "")[:2000])
