"""Gather the actions of an agent's tools, and choose those that its model is shown."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

from moothall.errors import SetupError
from moothall.protocol.work.tool_uses import PAGING_TOOLS
from moothall.runtime.work import Work
from moothall.threads import run_in_thread
from moothall.tools.core.action import Action
from moothall.tools.core.invocation import GuardedAction
from moothall.tools.core.tool import Tool

_FOUND = "You can now use: "


class Offer:
    """The actions of one piece of work. Create one with `open`."""

    def __init__(self, max_shown: int) -> None:
        self.actions: dict[str, GuardedAction] = {}
        """All that the model can call, by name."""
        self.opening: list[tuple[str, str | Action]] = []
        """What the tools add to the opening of the conversation, each part with a name."""
        self.opening_actions: dict[str, GuardedAction] = {}
        self.needs_paging = False
        """Whether any of the tools may give more than a page."""
        self.source_tools: set[str] = set()
        """The names of the actions that look up passages to cite."""
        self._max_shown = max_shown
        self._shown_names: list[str] = []
        self._searchable: dict[str, str] = {}
        """The descriptions of the actions that are shown only if there is room or need."""

    @classmethod
    async def open(cls, work: Work, tools: Sequence[Tool], max_shown: int) -> Self:
        """Return the tools' offer. Of more than `max_shown` actions, it shows the best."""
        offer = cls(max_shown)
        offer.needs_paging = not all(tool.pages_itself for tool in tools)
        for tool in tools:
            await offer._add(tool, work)
        if len(offer._searchable) > max_shown:
            always = [name for name in offer.actions if name not in offer._searchable]
            best = await offer._shortlist(f"{work.prompt:.1000} {work.instruction:.300}")
            offer._shown_names = [*always, *best]
            offer.add_builtin(offer.find_tools)
        else:
            offer._shown_names = list(offer.actions)
        return offer

    @property
    def shown(self) -> list[Action]:
        return [self.actions[name].action for name in self._shown_names]

    def add_builtin(self, function: Callable[..., Any]) -> None:
        """Show one of Moothall's own actions, unless it is shown already."""
        if function.__name__ not in self.actions:
            action = Action(function, idempotent=True, reads_only=True)
            self.actions[action.name] = GuardedAction(action)
            self._shown_names.append(action.name)

    async def find_tools(self, need: str) -> str:
        """You see only some of your tools. Say what you need, and those that fit are added."""
        return f"{_FOUND}{', '.join(await self._shortlist(need))}."

    def show_found(self, outcome: str) -> None:
        """Show the actions that an outcome of `find_tools` names. It may come from the log."""
        named = re.findall(r"[\w-]+", outcome.removeprefix(_FOUND))
        found = [name for name in named if name in self.actions]
        self._shown_names = list(dict.fromkeys([*self._shown_names, *found]))

    async def _add(self, tool: Tool, work: Work) -> None:
        opening = await tool.opening(work)
        for part in opening:
            if isinstance(part, str):
                self.opening.append((tool.key, part))
                continue
            self._require_free(part.name, tool)
            needs_approval = tool.approval and not part.reads_only
            self.opening_actions[part.name] = GuardedAction(part, needs_approval, opens=True)
            self.opening.append((part.name, part))
        for action in await _actions_of(tool, work):
            self._require_free(action.name, tool)
            guarded = GuardedAction(action, tool.approval, tool.needs_originals, tool.syntax)
            self.actions[action.name] = guarded
            if tool.gives_sources and not tool.approval:
                self.source_tools.add(action.name)
            if not opening:  # a tool that the prompt speaks of must be at hand
                self._searchable[action.name] = action.description

    def _require_free(self, name: str, tool: Tool) -> None:
        if name in PAGING_TOOLS:
            raise SetupError(f"Moothall has its own tool {name}. Rename yours.")
        if name in self.actions or name in self.opening_actions:
            raise SetupError(
                f"Two tools are named {name}, one of them from `{tool.key}`. Remove or rename one."
            )

    async def _shortlist(self, need: str) -> list[str]:
        from moothall.search.shortlist import shortlist

        return await run_in_thread(shortlist, self._searchable, need, self._max_shown)


async def _actions_of(tool: Tool, work: Work) -> Sequence[Action]:
    """Return the tool's actions. If its arguments get originals, so do the files it queries."""
    actions = await tool.actions(work)
    queried = {file.digest for action in actions for file in action.queried_files}
    if not (queried and tool.needs_originals and work.context.redactor):
        return actions
    files = [
        await work.context.restorer.restore_file(file) if file.digest in queried else file
        for file in work.artifacts
    ]
    restored_actions = await tool.actions(replace(work, artifacts=files))
    for restored, redacted in zip(restored_actions, actions, strict=True):
        restored.queried_files = redacted.queried_files  # with the digests that the room knows
    return restored_actions
