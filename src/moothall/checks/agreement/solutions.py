"""Collect independent solutions to a question, and count those that agree with a draft."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, Protocol, TypeVar, cast

from moothall.errors import FlawedReply
from moothall.models.prompt import Prompt, ReplyForm
from moothall.models.spec import ModelSpec
from moothall.protocol.values import JsonObject
from moothall.runtime.prompts.solve_by_script import problem_passages
from moothall.runtime.work import Work, askers_files

T = TypeVar("T")
Kept = TypeVar("Kept")


class Method(Protocol[T]):
    """How to write one kind of solution, and how to compare two. `T` is what one comes to."""

    async def solve(self, model: ModelSpec, number: int) -> T | None:
        """Have the model write a solution, and return None if it is of no use."""

    def agree(self, one: T, other: T) -> bool: ...


class Solution(NamedTuple, Generic[T]):
    """What a model came to, without seeing any draft."""

    model: str
    value: T


class Tally(NamedTuple, Generic[T]):
    """How the solutions so far divide over one draft."""

    allies: list[Solution[T]]
    rivals: list[Solution[T]]
    """The largest group of the others that agree among themselves."""
    written: int
    """How many were asked for, including those of no use."""

    @property
    def share(self) -> float:
        return len(self.allies) / self.written

    def supports(self, needs: int) -> bool:
        return len(self.allies) >= needs and len(self.allies) > len(self.rivals)

    def is_lost(self, needs: int, samples: int) -> bool:
        """Whether enough rivals agree, and lead clearly or by more than can be made up."""
        lead = len(self.rivals) - len(self.allies)
        return len(self.rivals) >= needs and lead >= min(max(needs, 2), samples - self.written)

    def favours_rivals(self, needs: int) -> bool:
        """Whether a draft that sided with the rivals would pass."""
        return len(self.rivals) >= needs and len(self.rivals) > len(self.allies)

    @property
    def is_split(self) -> bool:
        """Whether two results each have two witnesses, counting the draft."""
        return bool(self.allies) and len(self.rivals) > 1


@dataclass
class Pool(Generic[T]):
    """The solutions to one question. Every draft for that question is compared with them."""

    solutions: list[Solution[T]] = field(default_factory=list)
    written: int = 0

    async def add(self, method: Method[T], model: ModelSpec, name: str) -> None:
        try:
            value = await method.solve(model, self.written + 1)
        except FlawedReply:  # it spoils this solution, and not the check
            value = None
        self.written += 1
        if value is not None:
            self.solutions.append(Solution(name, value))

    def tally(self, method: Method[T], draft: T) -> Tally[T]:
        allies = [each for each in self.solutions if method.agree(draft, each.value)]
        others = [each for each in self.solutions if not method.agree(draft, each.value)]
        groups = (
            [each for each in others if each is one or method.agree(one.value, each.value)]
            for one in others
        )
        return Tally(allies, max(groups, key=len, default=[]), self.written)

    async def decide(
        self,
        method: Method[T],
        draft: T,
        models: Sequence[tuple[ModelSpec, str]],
        *,
        needs: int,
        samples: int,
        stops_at_split: bool = False,
    ) -> Tally[T]:
        """Add solutions, by each of the named models in turn, until the draft has won or lost."""
        while True:
            tally = self.tally(method, draft)
            is_decided = tally.supports(needs) or tally.is_lost(needs, samples)
            if is_decided or self.written >= samples or (stops_at_split and tally.is_split):
                return tally
            await self.add(method, *models[self.written % len(models)])


def kept_for_room(work: Work, topic: str, create: Callable[[], Kept]) -> Kept:
    """Return what this check keeps on a topic from one draft to the next.

    It stays out of the room's state, where an author could read it.
    """
    assert work.draft is not None
    cache = work.context.resources.cache
    key = f"agreement {work.room} {work.context.brief.member} {topic} {work.draft.question}"

    async def forget() -> None:
        cache.pop(key, None)

    work.context.defer_until_stopped(key, forget)
    if key not in cache:
        cache[key] = create()
    return cast(Kept, cache[key])


async def ask_to_solve(
    work: Work,
    model: ModelSpec,
    number: int,
    instruction: str,
    *,
    schema: JsonObject | None = None,
    form: ReplyForm = "text",
) -> str:
    """Return a fresh solution by a model that sees the request, its inputs and no draft."""
    assert work.draft is not None
    system = f"{work.context.author_role}\n{instruction}".strip()
    passages = problem_passages(without_members_files(work), work.draft.question)
    prompt = Prompt(system, passages, schema=schema, form=form, vary=True)
    return await work.context.models.ask(model, prompt, f"solution {number}")


def without_members_files(work: Work) -> Work:
    """Return the work for a solver. A member's file may hold the working that is to be checked."""
    return replace(work, artifacts=askers_files(work))
