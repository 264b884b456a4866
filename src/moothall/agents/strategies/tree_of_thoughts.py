"""The `tree_of_thoughts` strategy: a depth-first search over steps that the model scores."""

from typing import Annotated

from pydantic import Field

from moothall.agents.llm.mind import Mind
from moothall.config.options import Options
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema
from moothall.runtime.prompts.tuning import tuning_for

_SCORES = {"impossible": 0, "unlikely": 1, "likely": 2, "solved": 3}
_SCORE_REQUEST = (
    "Do not answer yet. Check the last step. Do these steps already solve the request, are they "
    "likely or unlikely to lead to a solution, or is that impossible?"
)

Steps = tuple[str, ...]
"""A path from the root of the tree."""


class TreeOfThoughts(Options):
    """Propose and score next steps, follow the best, and back up from a dead end."""

    breadth: Annotated[int, Field(ge=1, le=10)] = 3
    """How many next steps are weighed at each point."""
    depth: Annotated[int, Field(ge=1, le=20)] = 3
    """The most steps in one line of thought."""
    branchings: Annotated[int, Field(ge=1, le=200)] = 8
    """At how many points it branches in all. Each costs `breadth` + 1 calls."""

    async def __call__(self, mind: Mind) -> str:
        stack: list[Steps] = [()]
        scores: dict[Steps, int] = {}
        current: Steps = ()
        for _ in range(self.branchings):
            previous = current
            current = stack.pop()
            if current and current[:-1] != previous:
                await mind.note(f"That leads nowhere. Back to step {len(current)}: {current[-1]}")
            for step in await self._propose_steps(mind, current):
                path = (*current, step)
                scores[path] = await _score(mind, path)
                if scores[path] == _SCORES["solved"]:
                    return _format_steps("These steps solve it", path)
            viable = [path for path, score in scores.items() if score and path[:-1] == current]
            if current and not viable:
                scores[current] = _SCORES["impossible"]
            if len(current) + 1 < self.depth:
                best_first = sorted(viable, key=scores.__getitem__, reverse=True)
                stack += reversed(best_first)
            if not stack:
                break

        best = max(scores, key=lambda path: (scores[path], len(path)), default=())
        if not scores.get(best):
            return "Every line of thought that you tried came to nothing."
        return _format_steps("You found no whole solution. These steps came nearest", best)

    async def _propose_steps(self, mind: Mind, path: Steps) -> list[str]:
        schema = object_schema(
            steps=array_schema(STRING_SCHEMA, tuning_for(mind.model).list_limit(self.breadth))
        )
        request = (
            f"Do not answer yet. Propose {self.breadth} different candidates for step "
            f"{len(path) + 1} of at most {self.depth}. Carry each out, in a sentence or two."
        )
        notes = [_format_steps("The steps so far", path)] if path else []
        choice = await mind.decide(request, schema, notes)
        distinct = dict.fromkeys(filter(None, map(str.strip, choice["steps"])))
        return list(distinct)[: self.breadth]


async def _score(mind: Mind, path: Steps) -> int:
    schema = object_schema(reason=STRING_SCHEMA, outlook=enum_schema(_SCORES))
    choice = await mind.decide(_SCORE_REQUEST, schema, [_format_steps("The steps so far", path)])
    await mind.note(f"Step {len(path)}: {path[-1]}\n{choice['outlook']}: {choice['reason']}")
    return _SCORES[choice["outlook"]]


def _format_steps(title: str, steps: Steps) -> str:
    return "\n".join([f"{title}:", *(f"{number}. {step}" for number, step in enumerate(steps, 1))])
