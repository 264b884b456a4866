"""The `react` strategy: think, use a tool and read its outcome, until there is enough to answer."""

from collections.abc import Sequence

from pydantic import PositiveInt

from moothall.agents.llm.budget_watch import BudgetWatch
from moothall.agents.llm.conversation import COMPACTED, MAX_BYTES
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.stalls import StallDetector
from moothall.agents.llm.tool_menu import ToolChoice, choose_tool
from moothall.config.options import Options
from moothall.formats.text import shorten
from moothall.models.prompt import PromptTooLong
from moothall.runtime.prompts.tuning import tuning_for
from moothall.tools.core.outcome import ToolOutcome

_OUTLINE_CHARACTERS = 240
_MAX_FAILURES_IN_A_ROW = 3


class React(Options):
    """State a thought, use a tool and look at the outcome, until there is enough."""

    rounds: PositiveInt = 12
    """The most uses of tools. Unless you set it, a capable model's only limit is the budget. A
    small model must have one use succeed."""

    async def __call__(self, mind: Mind) -> list[object]:
        rounds = self.rounds if "rounds" in self.model_fields_set else None
        return await use_tools(mind, rounds, thinks=True)


async def use_tools(mind: Mind, rounds: int | None = None, *, thinks: bool) -> list[object]:
    """Let the model choose tools from a menu in its prompt, and return the notes that come of it.

    Without `thinks`, this is also how a model that has no tool calls of its own uses its tools.
    """
    if not mind.tools:
        return []
    context = mind.work.context
    tuning = tuning_for(mind.model)
    limit = rounds or tuning.max_tool_uses
    model = await context.resources.open_model(mind.model)
    max_size = min(model.capacity or MAX_BYTES, MAX_BYTES) // 2
    budget = BudgetWatch(context, model)
    stalls = StallDetector()
    notes: list[object] = []
    outcomes: list[ToolOutcome] = []
    while len(outcomes) != limit:
        try:
            choice = await choose_tool(mind, notes, outcomes, thinks=thinks)
        except PromptTooLong:
            max_size = _size(notes) * 2 // 3
            if not _compact(mind, notes, max_size):
                raise
            continue
        if choice is None or (outcomes and _is_stuck(choice, outcomes[-1])):
            break
        outcome = await mind.use(choice.tool, choice.arguments)
        outcomes.append(outcome)
        notes.append(outcome)
        if tuning.must_look and _is_fruitless(outcomes):
            break
        if limit:
            continue
        if _compact(mind, notes, max_size):
            stalls.allow_rereading()
        stalls.add_round([outcome])
        notes += filter(None, [stalls.warning])
        if stalls.reason_to_stop or budget.margin(context.models.last_usage.input_tokens) < 1:
            notes.append("You can use no more tools. Hand in what you have, and say what is left.")
            break
    return notes


def _compact(mind: Mind, notes: list[object], max_size: int) -> bool:
    """If the notes are too long, shorten all but the latest, and return whether that helped."""
    before = _size(notes)
    if before <= max_size:
        return False
    recent = [notes.pop()]
    while notes and _size([notes[-1], *recent]) < max_size // 4:
        recent.insert(0, notes.pop())
    outline = [shorten(str(note), _OUTLINE_CHARACTERS) for note in notes]
    while _size(outline) > max_size // 4:
        del outline[0]
    notes[:] = [*outline, *recent]
    if _size(notes) >= before:
        return False
    mind.work.context.disclose(unseen=[COMPACTED])
    return True


def _size(notes: Sequence[object]) -> int:
    return sum(len(str(note).encode()) for note in notes)


def _is_fruitless(outcomes: Sequence[ToolOutcome]) -> bool:
    """Return whether the last uses have all failed, or the last found only what was known."""
    *earlier, last = outcomes
    known = {source for outcome in earlier for source in outcome.sources}
    failures = sum(outcome.failed for outcome in outcomes[-_MAX_FAILURES_IN_A_ROW:])
    return failures == _MAX_FAILURES_IN_A_ROW or bool(last.sources and known >= set(last.sources))


def _is_stuck(choice: ToolChoice, last: ToolOutcome) -> bool:
    """Return whether the model wants to repeat a use that has just succeeded."""
    return not last.failed and choice == (last.tool, last.arguments)
