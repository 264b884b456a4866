"""The `react` strategy: think, use a tool and read its outcome, until there is enough to answer."""

from pydantic import PositiveInt

from moothall.agents.llm.mind import Mind
from moothall.agents.llm.tool_loop import MAX_ROUNDS
from moothall.agents.llm.tool_menu import ToolChoice
from moothall.agents.tactics import tactics_for
from moothall.config.options import Options
from moothall.tools.core.toolbox import ToolOutcome


class React(Options):
    """State a thought, use a tool and look at the outcome, until there is enough."""

    rounds: PositiveInt = MAX_ROUNDS
    """The most uses of tools. A small model must have one use succeed."""

    async def __call__(self, mind: Mind) -> list[object]:
        return await use_tools(mind, self.rounds, thinks=True)


async def use_tools(mind: Mind, rounds: int = MAX_ROUNDS, *, thinks: bool) -> list[object]:
    """Let the model choose tools from a menu in its prompt, and return the notes that come of it.

    Without `thinks`, this is also how a model that has no tool calls of its own uses its tools.
    """
    if not mind.tools:
        return []
    tactics = tactics_for(mind.model)
    notes: list[object] = []
    outcomes: list[ToolOutcome] = []
    for _ in range(rounds):
        choice = await tactics.choose_tool(mind, notes, outcomes, thinks=thinks)
        if choice is None or (outcomes and _is_stuck(choice, outcomes[-1])):
            break
        outcome = await mind.use(choice.tool, choice.arguments)
        outcomes.append(outcome)
        notes.append(outcome)
    return notes


def _is_stuck(choice: ToolChoice, last: ToolOutcome) -> bool:
    """Return whether the model wants to repeat a use that has just succeeded."""
    return not last.failed and choice == (last.tool, last.arguments)
