"""Keep the search index up to date with agents' cards, and with the tasks that they have passed.

One thread owns the index, so ranking needs no lock and never holds up a room. The index holds each
agent's public entry. What an agent has done for an asker counts only in that asker's searches.
"""

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import NoReturn, TypeVar

from moothall.errors import SetupError, StoreError
from moothall.hub.directory.directory import Directory
from moothall.protocol.log.directory import Registered
from moothall.protocol.team.charter import Member
from moothall.search.embedder import Embedder
from moothall.search.index import IndexEntry, SearchIndex
from moothall.search.multilingual import MultilingualEmbedder
from moothall.search.profile import Examples, SearchProfile
from moothall.search.words import split_words
from moothall.store.tables.experience import ExperienceStore
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")
T = TypeVar("T")
AnyEmbedder = Embedder | MultilingualEmbedder

_RECENT_TASKS = 50
"""How many of an agent's latest tasks are indexed for each asker."""
_AGENTS_PER_BATCH = 16
_BATCHES_BEFORE_SEARCH = 4
_MODEL_WAIT_SECONDS = 20
"""How long a search waits for the embedding model to load."""


class AgentIndexer:
    """Indexes agents in the background, with embeddings once the model has loaded."""

    def __init__(
        self,
        directory: Directory,
        store: ExperienceStore,
        load_model: Callable[[], AnyEmbedder],
        *,
        reads_every_script: bool = False,
    ) -> None:
        self.index = SearchIndex(reads_every_script=reads_every_script)
        self._directory = directory
        self._store = store
        self._thread = ThreadPoolExecutor(1, "search")
        self._lock = asyncio.Lock()
        self._embedder: AnyEmbedder | None = None
        self._model_note = "The embedding model is still loading."
        self._profiles: dict[str, SearchProfile] = {}
        """By handle, for the agents that have passed any task."""
        self._stale_handles = dict.fromkeys(directory.agents)
        self._new_experience: dict[tuple[str, str], None] = {}
        """The address of each agent that has passed a new task, with the task's asker."""
        self._experience_cursor: int | None = None
        directory.card_watchers.append(lambda handle: self._stale_handles.setdefault(handle))
        self._loading = asyncio.create_task(self._load_model(load_model))
        self._refreshing = asyncio.create_task(self._run())

    @property
    def note(self) -> str:
        """Why results may be worse than usual, or an empty string."""
        count = len(self._stale_handles)
        backlog = f" {count} cards are still being indexed." if count else ""
        return f"{self._model_note}{backlog}".strip()

    def close(self) -> None:
        self._loading.cancel()
        self._refreshing.cancel()
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def in_thread(self, function: Callable[..., T], *arguments: object) -> T:
        """Call the function in the thread that owns the index."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)

    async def wait_for_model(self) -> bool:
        """Give the embedding model a while to load, and return whether there is one."""
        await asyncio.wait([self._loading], timeout=_MODEL_WAIT_SECONDS)
        return self._embedder is not None

    async def prepare_query(self, query: str) -> bytes | None:
        """Bring the index up to date, and return the query's embedding if there is a model."""
        await self.wait_for_model()
        await self.refresh(_BATCHES_BEFORE_SEARCH)
        if self._embedder is None:
            return None
        [vector] = await self.in_thread(self._embedder.embed, [query])
        return vector

    async def entries_for(self, asker: str) -> dict[str, IndexEntry]:
        """Return, by handle, the entries of the agents that have worked for this asker."""
        profiles = {handle: each for handle, each in self._profiles.items() if asker in each.tasks}
        return await self.in_thread(
            lambda: {handle: each.entry_for(asker) for handle, each in profiles.items()}
        )

    async def index_members(self, members: Mapping[str, Member]) -> SearchIndex:
        """Return a new index of a room's members."""
        index = SearchIndex()
        for handle, member in members.items():
            profile = await self._build_profile(member.name, member.description, member.examples)
            await self._put(index, handle, profile)
        return index

    async def refresh(self, batches: int) -> None:
        """Index up to so many batches of changed cards, and of new tasks."""
        async with self._lock:
            self._experience_cursor, new = await self._store.changed_since(self._experience_cursor)
            self._new_experience.update(dict.fromkeys(new))
            for _ in range(batches):
                # Newest first: whoever has just joined wants to be found.
                newest = islice(reversed(self._stale_handles), _AGENTS_PER_BATCH)
                await self._index_cards(list(newest))
                for address, asker in list(islice(self._new_experience, _AGENTS_PER_BATCH)):
                    await self._index_experience(address, asker)
                    del self._new_experience[address, asker]

    async def _index_cards(self, handles: list[str]) -> None:
        # Unmarked first, so that a card which changes meanwhile is marked again.
        for handle in handles:
            del self._stale_handles[handle]
        try:
            for handle in handles:
                if agent := self._directory.agents.get(handle):
                    await self._index_agent(agent, {}, await self._store.askers_of(agent.address))
                else:
                    self._profiles.pop(handle, None)
                    await self.in_thread(self.index.remove, handle)
        except BaseException:
            self._stale_handles.update(dict.fromkeys(handles))
            raise

    async def _index_experience(self, address: str, asker: str) -> None:
        agent = self._directory.agent_at(address)
        if agent and agent.card.handle not in self._stale_handles:
            profile = self._profiles.get(agent.card.handle)
            await self._index_agent(agent, profile.tasks if profile else {}, [asker])

    async def _index_agent(
        self, agent: Registered, known_tasks: Mapping[str, Examples], askers: Iterable[str]
    ) -> None:
        """Index the card with the tasks that are known, reading those of `askers` afresh."""
        card = agent.card
        profile = await self._build_profile(card.name, card.search_text, card.examples)
        profile.tasks.update(known_tasks)
        for asker in askers:
            profile.tasks.pop(asker, None)
            if tasks := await self._store.tasks_of(agent.address, asker, _RECENT_TASKS):
                profile.tasks[asker] = await self._build_examples(tasks)
        await self._put(self.index, card.handle, profile)
        self._profiles.pop(card.handle, None)
        if profile.tasks:
            self._profiles[card.handle] = profile

    async def _build_profile(self, name: str, about: str, examples: Iterable[str]) -> SearchProfile:
        # With the name and without, since a name is as often a brand as a description.
        with_name = f"{' '.join(split_words(name))}: {about}"
        texts = [with_name, about] if about else [with_name]
        description = Examples.from_text(with_name, await self._embed(texts))
        return SearchProfile(description, await self._build_examples(list(examples)))

    async def _build_examples(self, tasks: list[str]) -> Examples:
        # Only everyday words: whoever searched for a rare one could confirm that a task held it.
        words = self._embedder.everyday_words(" ".join(tasks)) if self._embedder else []
        return Examples.from_text(" ".join(words), await self._embed(tasks))

    async def _put(self, index: SearchIndex, handle: str, profile: SearchProfile) -> None:
        await self.in_thread(lambda: index.put_entry(handle, profile.entry_for()))

    async def _embed(self, texts: list[str]) -> list[bytes]:
        """Return a vector for each text, or no vectors if there is no model."""
        embedder = self._embedder
        if embedder is None:
            return []
        known = await self._store.vectors(embedder.name, texts)
        if missing := [text for text in texts if text not in known]:
            fresh = dict(zip(missing, await self.in_thread(embedder.embed, missing), strict=True))
            with suppress(StoreError):  # it is only a cache
                await self._store.save_vectors(embedder.name, fresh)
            known |= fresh
        return [known[text] for text in texts]

    async def _load_model(self, load: Callable[[], AnyEmbedder]) -> None:
        try:
            self._embedder = await run_in_thread(load)
        except SetupError as error:
            self._model_note = str(error)
            log.debug("Search is lexical. %s", error)
            return
        self._model_note = ""
        self._stale_handles = dict.fromkeys(self._directory.agents) | self._stale_handles

    async def _run(self) -> NoReturn:
        while True:
            with suppress(StoreError):
                await self.refresh(batches=1)
            await asyncio.sleep(0.01 if self._stale_handles or self._new_experience else 1)
