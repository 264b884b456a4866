"""The moves that a model is offered on its turn, each with its explanation and its fields."""

import json
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from moothall.agents.members import other_listeners, other_members, said_so_far
from moothall.agents.sources.questions import yet_to_try
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import ANYONE
from moothall.runtime.prompts.tuning import Tuning
from moothall.runtime.work import Work

_NAMES: JsonObject = {"type": "array", "items": STRING_SCHEMA}
_BOOLEAN: JsonObject = {"type": "boolean"}
_SHORT_TEXT: JsonObject = {"type": "string", "minLength": 1, "maxLength": 400}
_TASK = object_schema(
    ["to", "text"],
    to=STRING_SCHEMA,
    text=STRING_SCHEMA,
    name=STRING_SCHEMA,
    after=_NAMES,
    checks=_NAMES,
)
_MAX_ITEMS = 4


class Option(NamedTuple):
    """One move, as a model is offered it."""

    explanation: str
    fields: Mapping[str, Json]
    settled: Mapping[str, Json] = MappingProxyType({})
    """The values of the fields that leave the model no choice."""


class Menu:
    """The moves that are legal and make sense.

    With `tuning.bounds_replies`, a move has fewer fields, all of them required and bounded.
    """

    def __init__(
        self,
        work: Work,
        floor: TurnOptions,
        tuning: Tuning,
        quotable: Sequence[str] | None,
        last_question: str | None,
    ) -> None:
        """`quotable` names the passages that the model could show, or is None until it looks."""
        self._work = work
        self._floor = floor
        self._is_bounded = tuning.bounds_replies
        self._quotable = quotable
        self._listeners = [listener.handle for listener in other_listeners(work, floor)]
        self._results = [task.name for task in work.tasks.values() if task.status == "done"]

        moves = work.moves
        may_conclude = "conclude" in moves
        has_more_to_say = self._listeners and not _has_said_enough(work, tuning.max_messages)
        self._open_question = None
        if last_question and has_more_to_say:
            if untried := yet_to_try(work, last_question):
                self._open_question = last_question
                self._listeners = untried
                may_conclude = False
            has_more_to_say = untried
        # A small model that is looking things up gives its question away, and loses what it found.
        may_assign = other_members(work) and not (self._is_bounded and last_question)
        offered = {
            "say": ("say" in moves and (has_more_to_say or not may_conclude), self._say),
            "assign": ("assign" in moves and may_assign, self._assign),
            "wait": ("wait" in moves, self._wait),
            "recruit": ("invite" in moves, self._recruit),
            "ask": ("ask" in moves and tuning.offers_way_out, self._ask),
            "deliver": (may_conclude and (floor.has_result or self._results), self._deliver),
            "conclude": (may_conclude, self._conclude),
            "decline": (may_conclude and tuning.offers_way_out, self._decline),
        }
        self.options = {move: build() for move, (applies, build) in offered.items() if applies}

    @property
    def question(self) -> str:
        lines = (f"{move}: {option.explanation}" for move, option in self.options.items())
        return "\n".join(["Make one `move`.", *lines])

    @property
    def schema(self) -> JsonObject:
        if self._is_bounded:
            forms: list[Json] = [
                object_schema(move=enum_schema([move]), **option.fields)
                for move, option in self.options.items()
            ]
            return {"type": "object", "anyOf": forms}
        # Not every provider takes alternatives at the root.
        fields = {
            name: shape for each in self.options.values() for name, shape in each.fields.items()
        }
        return object_schema(["move"], move=enum_schema(self.options), **fields)

    def _say(self) -> Option:
        listeners = self._listeners or [listener.handle for listener in self._floor.listeners]
        explanation = "In `text`, say what you have found, or ask for what is missing."
        passing = f"Pass the floor `to` one of: {', '.join(listeners)}."
        if self._is_bounded:
            return self._bounded_say(explanation, passing, listeners)
        fields: dict[str, Json] = {"text": STRING_SCHEMA, "to": STRING_SCHEMA}
        if self._quotable != []:
            explanation += (
                " The others cannot see what your tools found, so name in `quote` the passages "
                "that bear on the goal, and those are shown to them."
            )
            fields = {"quote": _NAMES, **fields}
        return Option(f"{explanation} {passing}", fields)

    def _bounded_say(self, explanation: str, passing: str, listeners: list[str]) -> Option:
        """All that it has found is quoted, since in its own words it would make facts up."""
        fields: dict[str, Json] = {"text": _SHORT_TEXT, "to": enum_schema(listeners)}
        settled: dict[str, Json] = {"quote": list(self._quotable or ())}
        if self._open_question:
            explanation = f"Ask the member who is likeliest to know: {self._open_question}"
            settled["text"] = self._open_question
            if len(listeners) == 1:
                settled["to"] = listeners[0]
        unsettled = {name: shape for name, shape in fields.items() if name not in settled}
        return Option(f"{explanation} {passing}", unsettled, settled)

    def _assign(self) -> Option:
        floor = self._floor
        if self._is_bounded:
            assignees = [ANYONE] if floor.announces else other_members(self._work)
            task = object_schema(to=enum_schema(assignees), text=_SHORT_TEXT)
            tasks = {**array_schema(task, _MAX_ITEMS), "minItems": 1}
            explanation = (
                f"Give out `tasks`, each `to` one of {', '.join(assignees)}, with its own part "
                "of the work as `text`. With `in_order`, each gets the results of those before it."
            )
            return Option(explanation, {"tasks": tasks, "in_order": _BOOLEAN})

        assignee = f'"{ANYONE}"' if floor.announces else f'a member, or to "{ANYONE}"'
        explanation = (
            f"Give out `tasks`, each `to` {assignee} to have the members bid. They run at once, "
            "unless one comes `after` another's `name`, whose result it then gets. "
        )
        if checks := ", ".join([*floor.checks, *floor.task_checks]):
            explanation += f"The answer is checked anyway, but a task can have `checks`: {checks}. "
        explanation += (
            "Their members cannot see this talk. It rests until they end, unless `wait` is false, "
            "and the floor then returns to you, or goes `to` whom you name."
        )
        fields = {"tasks": array_schema(_TASK, None), "wait": _BOOLEAN, "to": STRING_SCHEMA}
        return Option(explanation, fields)

    def _wait(self) -> Option:
        if self._is_bounded:
            return Option("Rest until the tasks have ended.", {})
        explanation = "Rest until the tasks in `names` have ended, or all if you name none."
        return Option(explanation, {"names": _NAMES, "to": STRING_SCHEMA})

    def _recruit(self) -> Option:
        explanation = "Bring in agents for `skills` that the room lacks, each in a few words."
        skills = array_schema(_SHORT_TEXT, _MAX_ITEMS) if self._is_bounded else _NAMES
        return Option(explanation, {"skills": skills})

    def _ask(self) -> Option:
        explanation = (
            "Put the question `text` to the asker, only if you cannot go on without the reply."
        )
        return Option(explanation, {"text": STRING_SCHEMA})

    def _deliver(self) -> Option:
        if not self._results:
            return Option("Put forward the last result, as it stands, as the whole answer.", {})
        explanation = (
            "Put forward the results of the tasks in `names`, as they stand and in that order, as "
            "the whole answer. Prefer this if they need no trimming."
        )
        return Option(explanation, {"names": self._one_or_more(self._results)})

    def _conclude(self) -> Option:
        if self._is_bounded:  # the answer is written in the next call, in a form of its own
            return Option("Write the answer now, since nothing that it needs is missing.", {})
        explanation = "Put forward `text` as the whole answer to the goal."
        if schema := self._work.context.brief.output:
            explanation += f" It is JSON with this schema: {json.dumps(schema)}"
        return Option(explanation, {"text": STRING_SCHEMA})

    def _decline(self) -> Option:
        explanation = "Give up, with the reason in `text`, only if the goal is impossible."
        return Option(explanation, {"text": STRING_SCHEMA})

    def _one_or_more(self, names: Iterable[str]) -> JsonObject:
        if not self._is_bounded:
            return _NAMES
        return {**array_schema(enum_schema(names), _MAX_ITEMS), "minItems": 1}


def _has_said_enough(work: Work, max_messages: int | None) -> bool:
    if max_messages is None:
        return False
    brief = work.context.brief
    own = [message for message in said_so_far(work) if message.speaker == brief.member]
    return len(own) >= max_messages + len(brief.rejections)
