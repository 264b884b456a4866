"""Search among lines of thought: branch, score, prune, and back up from a dead end."""

from typing import Annotated

from pydantic import Field

from moothall.agents.llm.mind import Mind
from moothall.config.options import Options
from moothall.models.json_schemas import STRING_SCHEMA, array_schema, enum_schema, object_schema

_SCORES = {"impossible": 0, "unlikely": 1, "likely": 2, "solved": 3}
_SCORE = (
    "Do not answer yet. Check the last step. Do these steps already solve the request, are they "
    "likely or unlikely to lead to a solution, or is that impossible?"
)

Steps = tuple[str, ...]


class TreeOfThoughts(Options):
    """Propose and score next steps, follow the best, and back up from a dead end."""

    breadth: Annotated[int, Field(ge=1, le=10)] = 3
    """How many next steps are weighed at each point."""
    depth: Annotated[int, Field(ge=1, le=20)] = 3
    """The most steps in one line of thought."""
    branchings: Annotated[int, Field(ge=1, le=200)] = 8
    """At how many points in all. Each costs `breadth` + 1 calls."""

    async def __call__(self, mind: Mind) -> str:
        """Depth first, and the best branch first."""
        untried: list[Steps] = [()]
        weighed: dict[Steps, int] = {}
        here: Steps = ()
        for _ in range(self.branchings):
            came_from, here = here, untried.pop()
            if here and here[:-1] != came_from:
                await mind.note(f"That leads nowhere. Back to step {len(here)}: {here[-1]}")
            for step in await self._branch(mind, here):
                steps = (*here, step)
                weighed[steps] = await _score(mind, steps)
                if weighed[steps] == _SCORES["solved"]:
                    return _spelt("These steps solve it", steps)
            alive = [steps for steps, score in weighed.items() if score and steps[:-1] == here]
            if not alive and here:
                weighed[here] = 0
            if len(here) + 1 < self.depth:
                untried += sorted(alive, key=weighed.__getitem__, reverse=True)[::-1]
            if not untried:
                break
        best = max(weighed, key=lambda steps: (weighed[steps], len(steps)), default=())
        if not weighed.get(best):
            return "Every line of thought that you tried came to nothing."
        return _spelt("You found no whole solution. These steps came nearest", best)

    async def _branch(self, mind: Mind, here: Steps) -> list[str]:
        shape = object_schema(
            steps=array_schema(STRING_SCHEMA, self.breadth if mind.is_small else None)
        )
        request = (
            f"Do not answer yet. Propose {self.breadth} different candidates for step "
            f"{len(here) + 1} of at most {self.depth}. Carry each out, in a sentence or two."
        )
        notes = [_spelt("The steps so far", here)] if here else []
        steps = (await mind.decide(request, shape, notes))["steps"]
        return list(dict.fromkeys(filter(None, map(str.strip, steps))))[: self.breadth]


async def _score(mind: Mind, steps: Steps) -> int:
    shape = object_schema(reason=STRING_SCHEMA, outlook=enum_schema(_SCORES))
    choice = await mind.decide(_SCORE, shape, [_spelt("The steps so far", steps)])
    await mind.note(f"Step {len(steps)}: {steps[-1]}\n{choice['outlook']}: {choice['reason']}")
    return _SCORES[choice["outlook"]]


def _spelt(title: str, steps: Steps) -> str:
    return "\n".join([f"{title}:", *(f"{n}. {step}" for n, step in enumerate(steps, 1))])
