"""The moves that a model is offered on its turn, each with its explanation and its fields."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from moothall.agents.members import other_listeners, other_members, speakers_so_far
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.protocol.values import Json, JsonObject
from moothall.protocol.views.brief import TurnOptions
from moothall.protocol.work.moves import ANYONE
from moothall.runtime.prompts.tuning import Tuning
from moothall.runtime.work import Work

_NAMES: JsonObject = {"type": "array", "items": STRING_SCHEMA}
_BOOLEAN: JsonObject = {"type": "boolean"}
_SHORT_TEXT: JsonObject = {"type": "string", "minLength": 1, "maxLength": 400}
_QUESTION: JsonObject = {**_SHORT_TEXT, "maxLength": 120}
_TASK = object_schema(
    ["to", "text"],
    to=STRING_SCHEMA,
    text=STRING_SCHEMA,
    name=STRING_SCHEMA,
    after=_NAMES,
    checks=_NAMES,
)
_MAX_ITEMS = 4
_MAX_QUOTES = 2


class Option(NamedTuple):
    """One move, as a model is offered it."""

    explanation: str
    fields: Mapping[str, Json]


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
        *,
        looks_up: bool,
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
        if tuning.must_confer and looks_up and "say" in moves and self._listeners:
            heard = speakers_so_far(work)
            unheard = [each for each in self._listeners if each not in heard]
            self._listeners = unheard or self._listeners
            has_more_to_say = unheard or not _has_said_enough(work, 1)
            may_conclude = may_conclude and not has_more_to_say
        # A small model that is looking things up gives its question away, and loses what it found.
        may_assign = other_members(work) and not (self._is_bounded and looks_up)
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
        fields: dict[str, Json] = {"text": _SHORT_TEXT if self._is_bounded else STRING_SCHEMA}
        quote = self._list_of(self._quotable, at_most=_MAX_QUOTES)
        if self._quotable and self._is_bounded:  # in its own words, it would make facts up
            explanation = (
                "Name in `quote` the passages that help with the goal, which the others are then "
                "shown. Then ask one short `question` for the fact that is still missing."
            )
            fields = {"quote": quote, "question": _QUESTION}
        elif self._quotable != []:
            explanation += (
                " The others cannot see what your tools found, so name in `quote` the passages "
                "that bear on the goal, and those are shown to them."
            )
            fields = {"quote": quote, **fields}
        explanation += f" Pass the floor `to` one of: {', '.join(listeners)}."
        fields["to"] = enum_schema(listeners) if self._is_bounded else STRING_SCHEMA
        return Option(explanation, fields)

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
        explanation += "The talk rests until they end, unless `wait` is false."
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
        return Option(explanation, {"names": self._list_of(self._results, at_least=1)})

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

    def _list_of(
        self, names: Iterable[str] | None, *, at_least: int = 0, at_most: int = _MAX_ITEMS
    ) -> JsonObject:
        if names is None or not self._is_bounded:
            return _NAMES
        return {**array_schema(enum_schema(names), at_most), "minItems": at_least}


def _has_said_enough(work: Work, max_messages: int | None) -> bool:
    if max_messages is None:
        return False
    brief = work.context.brief
    return speakers_so_far(work).count(brief.member) >= max_messages + len(brief.rejections)
