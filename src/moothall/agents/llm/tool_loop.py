"""Run the loop in which a model calls tools through its provider, until it gives an answer.

The conversation is a function of the log. Replies and uses are recorded anyway, and whatever else
the model is told either follows from those or is recorded as a thought. So the same steps rebuild
it after a crash, and after a rejection.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from moothall.agents.llm.budget_watch import BudgetWatch
from moothall.agents.llm.conversation import COMPACTED, Conversation
from moothall.agents.llm.stalls import StallDetector, Stalled
from moothall.models.prompt import Passage, Prompt, PromptTooLong
from moothall.runtime.context import WorkContext
from moothall.runtime.past_work import WorkRecord
from moothall.tools.core.outcome import ToolOutcome
from moothall.tools.core.toolbox import Toolbox

if TYPE_CHECKING:
    from moothall.models.model import Model

Ask = Callable[[Prompt, str], Awaitable[str]]
"""Takes a prompt and a purpose, and returns the model's reply."""

_BUDGET_NOTES = {
    "short": "The budget is nearly spent. Finish within two more rounds of calls, and then hand "
    "in what you have. Say what is left undone.",
    "ample": "There is enough budget again. Take the steps that you need.",
}
_AMPLE_MARGIN = 2
_TOO_LONG = "The provider found the conversation too long, so its older steps are shortened."


class ToolLoop:
    """One conversation with a model. Without a toolbox, it ends with the model's next reply."""

    def __init__(
        self,
        context: WorkContext,
        model: "Model",
        opening: Prompt,
        toolbox: Toolbox | None,
        record: WorkRecord,
    ) -> None:
        self.conversation = Conversation(opening, toolbox, model.capacity)
        self._context = context
        self._model = model
        self._toolbox = toolbox
        self._record = record
        self._budget = BudgetWatch(context, model)
        self._is_short_of_budget = False
        self._stalls = StallDetector()
        if toolbox:
            toolbox.shown_uses.clear()
            # A tool that is added later voids the provider's cache.
            if toolbox.needs_paging and not model.is_scripted:
                toolbox.offer_paging()

    def recall(self, attempt: WorkRecord, purpose: str) -> None:
        """Add the rounds of an earlier attempt to the conversation, up to its answer."""
        from moothall.models.replies import tool_calls

        for number in count(1):
            step = f"{purpose} round {number}"
            call = attempt.calls.get(step)
            if not (self._toolbox and call and call.reply):
                break
            is_same_model = call.model == self._model.spec.name
            self._make_room()
            self._add_notes(attempt, step)
            if is_same_model:
                self._shrink_as_recorded(attempt, step)
            text, calls = tool_calls.load_reply(call.reply)
            recalled = [self._toolbox.recall(attempt.key, *each) for each in calls]
            outcomes = [outcome for outcome in recalled if outcome]
            if not calls or len(outcomes) < len(calls):
                break
            reply = call.reply if is_same_model else tool_calls.for_any_model(call.reply)
            self._add_round(reply, text, outcomes)
        self._stalls = StallDetector()

    async def run(self, ask: Ask, purpose: str, *, news: str = "", error: str = "") -> str:
        """Return the model's first reply that calls no tool, or raise Stalled.

        `news` and `error` are from the brief, and go before the first call that is not replayed.
        """
        if self._toolbox is None:
            self._make_room()
            self.conversation.add(*map(Passage, filter(None, (news, error))))
            return await self._ask(ask, purpose)

        from moothall.models.replies import tool_calls

        untold = {
            "news": "" if news in self._record.thoughts.values() else news,
            "error": "" if self._record.has_moved_on else error,
        }
        for number in count(1):
            step = f"{purpose} round {number}"
            self._make_room()
            if not self._context.models.has_reply(step):
                await self._record_notes(step, untold)
                untold = {}
            self._add_notes(self._record, step)
            reply = await self._ask(ask, step)
            text, calls = tool_calls.load_reply(reply)
            if not calls:
                break
            if thought := text.strip()[:50_000]:
                await self._think(step, thought)
            self._add_round(reply, text, await self._toolbox.use_all(calls))
            # If it has been stopped here before, then someone has resumed the room since.
            if (reason := self._stalls.reason_to_stop) and await self._think(f"{step} end", reason):
                raise Stalled(reason)
        return text

    async def _ask(self, ask: Ask, step: str) -> str:
        """Return the reply. For as long as the provider finds the prompt too long, compact it."""
        refusals = self._shrink_as_recorded(self._record, step)
        while True:
            try:
                return await ask(self._prompt_for(step), step)
            except PromptTooLong:
                if not self._shrink():
                    raise
            refusals += 1
            await self._think(f"{step} too long {refusals}", _TOO_LONG)

    def _prompt_for(self, step: str) -> Prompt:
        """Return the conversation, with a reminder of any uses that it does not show."""
        prompt = self.conversation.prompt
        if self.conversation.is_compacted:
            self._context.disclose(unseen=[COMPACTED])
        if self._toolbox is None or self._context.models.has_reply(step):
            return prompt
        materials = prompt.leading_materials  # they stay first, for the provider's cache
        recap = map(Passage, self._toolbox.recap())
        return replace(prompt, passages=(*materials, *recap, *prompt.passages[len(materials) :]))

    def _add_round(self, reply: str, text: str, outcomes: Sequence[ToolOutcome]) -> None:
        self.conversation.add_round(reply, text, outcomes)
        self._stalls.add_round(outcomes)
        if warning := self._stalls.warning:
            self.conversation.add(Passage(warning))

    def _make_room(self) -> None:
        if self.conversation.make_room():
            self._stalls.allow_rereading()

    def _shrink(self) -> bool:
        self._stalls.allow_rereading()
        return self.conversation.shrink()

    def _shrink_as_recorded(self, record: WorkRecord, step: str) -> int:
        """Compact as often as the provider refused this step, and return how often that was."""
        refusals = 0
        while f"{step} too long {refusals + 1}" in record.thoughts:
            self._shrink()
            refusals += 1
        return refusals

    async def _record_notes(self, step: str, untold: Mapping[str, str]) -> None:
        """Record what the model must be told now, and what a replay could not work out."""
        for kind, text in untold.items():
            if text:
                await self._think(f"{step} {kind}", text)
        if self.conversation.has_used_tools:
            margin = self._budget.margin(self.conversation.prompt.tokens)
            is_short = self._is_short_of_budget or f"{step} short" in self._record.thoughts
            if margin < 1 and not is_short:
                await self._think(f"{step} short", _BUDGET_NOTES["short"])
            elif margin > _AMPLE_MARGIN and is_short:
                await self._think(f"{step} ample", _BUDGET_NOTES["ample"])

    def _add_notes(self, record: WorkRecord, step: str) -> None:
        for kind in ("news", "error", *_BUDGET_NOTES):
            if note := record.thoughts.get(f"{step} {kind}"):
                self.conversation.add(Passage(note))
                if kind in _BUDGET_NOTES:
                    self._is_short_of_budget = kind == "short"

    async def _think(self, key: str, text: str) -> bool:
        """Record a thought, and return whether it is new."""
        if key in self._record.thoughts:
            return False
        await self._context.record_thought(key, text)
        self._record.thoughts[key] = text
        return True
