"""`Toolbox`: an agent's tools during one piece of work, with their uses and the files they made.

A use is known by its work, its tool, its arguments and how often those have come up. If the work is
delivered again, a use whose outcome was recorded gives that outcome, and the tool does not run.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Self

from moothall.models.prompt import Material
from moothall.protocol.values import Json, digest_of
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.tool_uses import Observation, Source, ToolIntent, Use
from moothall.protocol.work.workspace import is_patch
from moothall.runtime.prompts.tuning import PAGE_CHARACTERS, Tuning
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.invocation import Invoker
from moothall.tools.core.made_files import files_of_rejected_draft, own_files
from moothall.tools.core.offer import Offer
from moothall.tools.core.outcome import ToolOutcome, recap_uses
from moothall.tools.core.paging import Pager
from moothall.tools.core.scheduling import run_calls
from moothall.tools.core.tool import Tool


class Toolbox:
    """Offers actions to a model, and makes each use once. Create one with `open`."""

    def __init__(
        self, work: Work, offer: Offer, tuning: Tuning, pager: Pager, earlier_uses: Sequence[Use]
    ) -> None:
        self.shown_uses: set[str] = set()
        """The keys of the uses that the model's current conversation shows."""
        self.files: dict[str, Artifact] = {}
        """The files that the uses have made, by name."""
        earlier = (use.observation for use in earlier_uses if use.observation)
        self.has_edited = any(is_patch(file) for each in earlier for file in each.artifacts)
        """Whether a use has changed the working copy, in this attempt or an earlier one."""
        self.pager = pager
        self._work = work
        self._offer = offer
        self._invoker = Invoker(work)
        self._earlier_uses = earlier_uses
        remembered = earlier_uses if tuning.keeps_conversation else ()
        self._uses = {use.intent.key: use for use in (*remembered, *work.context.brief.uses)}
        self._recap_characters = tuning.recap_characters or pager.page_size
        self._cut_in_recap: dict[str, None] = {}
        self._call_counts: Counter[str] = Counter()
        self._opening: list[Material] | None = None

    @classmethod
    async def open(
        cls,
        work: Work,
        tools: Sequence[Tool],
        tuning: Tuning,
        *,
        window: int | None = None,
        earlier_uses: Sequence[Use] = (),
    ) -> Self:
        """Return a toolbox. `earlier_uses` are those of the member's rejected attempts."""
        wants_long = work.workspace or any(tool.gives_instructions for tool in tools)
        page_size = tuning.long_page_characters if wants_long else PAGE_CHARACTERS
        # A token is three or four characters, so a page takes at most a seventh of the window.
        pager = Pager(min(page_size, (window or 10**6) // 2))
        offer = await Offer.open(work, tools, tuning.max_tools)
        toolbox = cls(work, offer, tuning, pager, earlier_uses)
        await toolbox._recover_files()
        return toolbox

    @property
    def offered(self) -> list[Action]:
        """The actions that the model is shown."""
        if self.pager.is_in_use:
            self.offer_paging()
        return self._offer.shown

    @property
    def needs_paging(self) -> bool:
        return self._offer.needs_paging

    def offer_paging(self) -> None:
        """Offer `read_more` from here on, even if no outcome has been cut yet."""
        self._offer.add_builtin(self.pager.read_more)

    @property
    def queried_digests(self) -> frozenset[str]:
        """The digests of the files that the model reads through a tool."""
        actions = (guarded.action for guarded in self._offer.actions.values())
        return frozenset(file.digest for action in actions for file in action.queried_files)

    @property
    def unseen(self) -> list[str]:
        """The files that the model has at most queried, and the outcomes that it read in part."""
        succeeded = {
            use.intent.tool
            for use in self._uses.values()
            if use.observation and not use.observation.failed
        }
        tools_by_file: dict[str, list[str]] = {}
        for name, guarded in self._offer.actions.items():
            for file in guarded.action.queried_files:
                tools = tools_by_file.setdefault(file.name, [])
                if name in succeeded:
                    tools.append(name)
        files = [
            f"{file}, except through {' and '.join(tools)}" if tools else file
            for file, tools in tools_by_file.items()
        ]
        partly_read = (*self.pager.partly_read, *self._cut_in_recap)
        return [*files, *(f"a part of what {tool} gave" for tool in partly_read)]

    @property
    def source_tools(self) -> list[str]:
        """The names of the offered actions that look up passages to cite."""
        return [action.name for action in self.offered if action.name in self._offer.source_tools]

    @property
    def sources(self) -> list[Source]:
        """The passages that the uses have found, which an answer can cite."""
        observations = (use.observation for use in self._uses.values() if use.observation)
        return [source for observation in observations for source in observation.sources]

    def recap(self) -> list[str]:
        """Return a note on each use that the conversation does not show, for a prompt."""
        missing = [
            use
            for key, use in self._uses.items()
            if key not in self.shown_uses and use.intent.tool not in self._offer.opening_actions
        ]
        reminders = recap_uses(missing, self._recap_characters)
        self._cut_in_recap |= {each.tool: None for each in reminders if each.is_cut}
        return [each.text for each in reminders]

    async def opening(self) -> list[Material]:
        """Return what the tools tell the model before the request, each part under its name."""
        if self._opening is None:
            self._opening = []
            for name, part in self._offer.opening:
                if text := part if isinstance(part, str) else await self._opening_text(name):
                    self._opening.append(Material(text, name=name))
        return self._opening

    async def use(self, name: str, arguments: Json) -> ToolOutcome:
        """Use a tool, or return the recorded outcome of this same use."""
        [outcome] = await self.use_all([(name, arguments)])
        return outcome

    async def use_all(self, calls: Iterable[tuple[str, Json]]) -> list[ToolOutcome]:
        """Make the calls of one reply, the independent ones at once. Outcomes keep their order."""
        intents = [await self._intent_for(*call) for call in calls]
        observations = await run_calls(intents, self._observe, self._runs_alone)
        outcomes = []
        for intent, observation in zip(intents, observations, strict=True):
            self._note_files(intent.tool, observation.artifacts)
            outcomes.append(self._show(intent, observation))
        return outcomes

    def recall(self, work_key: str, name: str, arguments: Json) -> ToolOutcome | None:
        """Return the outcome of a use in an earlier attempt, if the log has it. Nothing is run."""
        use = self._uses.get(self._next_intent(work_key, name, arguments).key)
        return self._show(use.intent, use.observation) if use and use.observation else None

    async def _intent_for(self, name: str, arguments: Json) -> ToolIntent:
        """Return the intent, with the key that it will also have when it is read from the log."""
        redactor = self._work.context.redactor
        as_logged = await redactor.redact(arguments) if redactor else arguments
        intent = self._next_intent(self._work.key, name, as_logged)
        return intent.model_copy(update={"arguments": arguments})

    def _next_intent(self, work_key: str, name: str, arguments: Json) -> ToolIntent:
        digest = digest_of([work_key, name, arguments])[:24]
        self._call_counts[digest] += 1
        key = f"{digest}-{self._call_counts[digest]}"
        earlier = self._uses.get(key)
        tries = earlier.intent.tries + 1 if earlier else 1
        return ToolIntent(key=key, tool=name, arguments=arguments, tries=tries)

    def _runs_alone(self, intent: ToolIntent) -> bool:
        return self._invoker.runs_alone(intent, self._offer.actions, self._uses.values())

    async def _observe(self, intent: ToolIntent, *, opens: bool = False) -> Observation:
        earlier = self._uses.get(intent.key)
        if earlier and earlier.observation:
            return earlier.observation
        actions = self._offer.opening_actions if opens else self._offer.actions
        observation = await self._invoker.invoke(intent, actions, self._uses.values())
        self._uses[intent.key] = Use(intent=intent, observation=observation)
        return observation

    async def _opening_text(self, name: str) -> str:
        earlier = (use.observation for use in self._earlier_uses if use.intent.tool == name)
        observation = next(earlier, None)
        if observation is None:
            intent = self._next_intent(self._work.key, name, {})
            observation = await self._observe(intent, opens=True)
        if observation.failed:
            return ""
        return self.pager.cut(name, observation.full_text, self.pager.page_size)

    async def _recover_files(self) -> None:
        """Fetch the files that tools made for the last rejected draft, and earlier in this work."""
        work = self._work
        self.files = {file.name: file for file in await files_of_rejected_draft(work)}
        for use in work.context.brief.uses:
            if use.observation:
                made = own_files(work, use.observation.artifacts)
                self.has_edited |= len(made) < len(use.observation.artifacts)
                self._note_files(use.intent.tool, await work.context.fetch_artifacts(made))

    def _note_files(self, tool: str, artifacts: Sequence[Artifact]) -> None:
        own = own_files(self._work, artifacts)
        self.has_edited |= len(own) < len(artifacts)
        # A replayed use names its files without their content, and they are recovered already.
        made = {file.name: file for file in own if file.has_content}
        guarded = self._offer.actions.get(tool)
        if made and guarded and guarded.action.replaces_files:
            self.files = {}
        self.files |= made

    def _show(self, intent: ToolIntent, observation: Observation) -> ToolOutcome:
        """Return the use as the model sees it, and apply its effect on this toolbox."""
        self.shown_uses.add(intent.key)
        page = self.pager.cut(intent.tool, observation.full_text, self.pager.page_size)
        if not observation.failed:
            if intent.tool == self.pager.read_more.__name__:
                self.pager.note_read(observation.text[: self.pager.page_size])
            elif intent.tool == self._offer.find_tools.__name__:
                self._offer.show_found(observation.text)
        names = tuple(file.name for file in own_files(self._work, observation.artifacts))
        heading = "Error:" if observation.failed else ""
        saved = f"It saved: {', '.join(names)}." if names else ""
        return ToolOutcome(
            tool=intent.tool,
            arguments=intent.arguments,
            text="\n".join(filter(None, (heading, page, saved))) or "Done.",
            failed=observation.failed,
            files=names,
            sources=observation.sources,
            raw_text=observation.text,
        )
