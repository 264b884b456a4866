"""From whatever an agent's code returns to a move."""

import json
from contextlib import suppress

from pydantic_core import to_jsonable_python

from moothall.protocol.content import Artifact, Completion
from moothall.protocol.moves import Conclude, Move, Say
from moothall.protocol.values import JsonObject
from moothall.protocol.verdicts import VERDICT, Verdict
from moothall.protocol.work import Brief
from moothall.reading.replies import extract_json


def as_move(value: object, brief: Brief) -> Move:
    if brief.draft is not None:
        return _as_verdict(value)
    match value:
        case Say() | Conclude() | Completion():
            move = value
        case str() if brief.kind == "turn":
            move = Say(value)
        case str() | None:
            move = Completion(value or "")
        case Artifact():
            move = Completion(artifacts=(value,))
        case _:
            data = to_jsonable_python(value)
            move = Completion(json.dumps(data, ensure_ascii=False, allow_nan=False), data)
    if brief.output and not isinstance(move, Say) and move.data is None:
        # Only enough of the schema to find the value. The rest is the asker's, and may be slow.
        outline: JsonObject = {
            key: brief.output[key] for key in ("type", "required") if key in brief.output
        }
        with suppress(ValueError):  # the gate will say what is wrong with it
            return type(move)(move.text, extract_json(move.text, outline), move.artifacts)
    return move


def is_bool(value: object) -> bool:
    return type(value).__name__ in ("bool", "bool_")  # NumPy has its own


def _as_verdict(value: object) -> Completion:
    if is_bool(value):
        value = Verdict("pass" if value else "reject")
    if isinstance(value, str):
        # Only text that is wholly a verdict: a validator may be quoting the draft.
        with suppress(ValueError):
            value = VERDICT.validate_json(value)
    if isinstance(value, Verdict | dict):
        return Completion(data=to_jsonable_python(value))
    return value if isinstance(value, Completion) else Completion()
