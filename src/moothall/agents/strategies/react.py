"""The `react` strategy: think, use a tool and read its outcome, until there is enough to answer."""

from pydantic import PositiveInt

from moothall.agents.llm.budget_watch import BudgetWatch
from moothall.agents.llm.mind import Mind
from moothall.agents.llm.stalls import StallDetector
from moothall.agents.llm.tool_menu import ToolChoice
from moothall.agents.tactics import tactics_for
from moothall.config.options import Options
from moothall.runtime.prompts.tuning import tuning_for
from moothall.tools.core.outcome import ToolOutcome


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
    tactics = tactics_for(mind.model)
    limit = rounds or tuning_for(mind.model).max_tool_uses
    budget = BudgetWatch(context, await context.resources.open_model(mind.model))
    stalls = StallDetector()
    notes: list[object] = []
    outcomes: list[ToolOutcome] = []
    while len(outcomes) != limit:
        choice = await tactics.choose_tool(mind, notes, outcomes, thinks=thinks)
        if choice is None or (outcomes and _is_stuck(choice, outcomes[-1])):
            break
        outcome = await mind.use(choice.tool, choice.arguments)
        outcomes.append(outcome)
        notes.append(outcome)
        if limit:
            continue
        stalls.add_round([outcome])
        notes += filter(None, [stalls.warning])
        if stalls.reason_to_stop or budget.margin(context.models.last_usage.input_tokens) < 1:
            notes.append("You can use no more tools. Hand in what you have, and say what is left.")
            break
    return notes


def _is_stuck(choice: ToolChoice, last: ToolOutcome) -> bool:
    """Return whether the model wants to repeat a use that has just succeeded."""
    return not last.failed and choice == (last.tool, last.arguments)
