"""Find agents by what their cards say and by what they have got past the gate."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import Literal, TypeVar

from moothall.errors import SetupError, StoreError
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.principal import Principal, may_use
from moothall.hub.directory.records import Records
from moothall.protocol.log.directory import FoundAgents, Listing, Registered
from moothall.protocol.requests import Search
from moothall.protocol.team.charter import Member
from moothall.protocol.work.board import Candidate
from moothall.rules.governance.trust import search_weight
from moothall.search.embedder import Embedder
from moothall.search.index import IndexEntry, SearchIndex
from moothall.search.profile import Examples, SearchProfile
from moothall.search.words import split_words
from moothall.store.tables.experience import ExperienceStore
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")
T = TypeVar("T")

_RECENT_TASKS = 50
"""Of each agent, for each asker."""
_SHORTLIST = 10
_LEAST_FIT = 0.22
"""Below this, an agent is taken not to have the skill."""
_BATCH = 16
"""Agents indexed at a time. A search waits for no more than a few batches."""
_PATIENCE = 20
"""Seconds that a search waits for the embedding model to load."""


class Discovery:
    def __init__(
        self,
        directory: Directory,
        store: ExperienceStore,
        records: Records,
        online: Callable[[str], bool],
        listing: Callable[[Registered, str], Listing],
        model: str,
    ) -> None:
        self._directory, self._store, self._online = directory, store, online
        self._records, self._listing = records, listing
        self._index = SearchIndex()
        """Of public entries."""
        self._profiles: dict[str, SearchProfile] = {}
        """By handle, of the agents that have passed any task."""
        self._embedder: Embedder | None = None
        self._note = "The embedding model is still loading."
        # One thread owns the index, so ranking needs no lock and never holds up a room.
        self._thread = ThreadPoolExecutor(1, "search")
        self._indexing = asyncio.Lock()
        self._stale = dict.fromkeys(directory.agents)
        self._unlearned: dict[tuple[str, str], None] = {}
        """Each agent's address and asker between whom there is a new task."""
        self._learned: int | None = None
        directory.on_card_change = lambda handle: self._stale.setdefault(handle)
        self._loading = asyncio.create_task(self._load(model))
        self._refreshing = asyncio.create_task(self._keep_fresh())

    def close(self) -> None:
        self._loading.cancel()
        self._refreshing.cancel()
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def search(self, request: Search, by: Principal) -> FoundAgents:
        await self._records.refresh()
        if not request.query.strip():
            everyone = ((handle, 0.0) for handle in sorted(self._directory.agents))
            return FoundAgents(agents=self._page(everyone, request, by), method="none")
        vector = await self._prepare_for(request.query)
        own = await self._entries_for(by.name)
        ranking = await self._ranking(request.query, vector, by.name, own)
        method: Literal["hybrid", "lexical"] = "hybrid" if vector else "lexical"
        backlog = f" {len(self._stale)} cards are still being indexed." if self._stale else ""
        note = f"{self._note}{backlog}".strip()
        return FoundAgents(agents=self._page(ranking, request, by), method=method, note=note)

    async def candidates(
        self,
        query: str,
        asker: str,
        reserves: Mapping[str, Member],
        eligible: Callable[[Registered], bool],
    ) -> list[Candidate]:
        """Those of a room's reserves and of the hub's agents that fit the query at all."""
        vector, agents, bench = (
            await self._prepare_for(query),
            self._directory.agents,
            SearchIndex(),
        )
        for handle, member in reserves.items():
            profile = await self._profile(member.name, member.description, member.examples)
            await self._enter(bench, handle, profile)
        await self._records.refresh()
        own = await self._entries_for(asker)
        ranking = await self._ranking(query, vector, asker, own)
        able = (agents[h] for h, _ in ranking if h in agents and eligible(agents[h]))
        shortlist = [
            *((bench, handle, member.description) for handle, member in reserves.items()),
            *((self._index, a.card.handle, a.card.search_text) for a in islice(able, _SHORTLIST)),
        ]
        found = []
        for index, handle, about in shortlist:
            instead = own.get(handle) if index is self._index else None
            fit = await self._beside(index.relevance, handle, query, vector, instead)
            if fit > (_LEAST_FIT if vector else 0):
                if index is self._index and (agent := agents.get(handle)):
                    fit = min(
                        fit * search_weight(self._records.record_for(agent.address, asker)), 1
                    )
                found.append(Candidate(handle=handle, description=about[:300], fit=round(fit, 3)))
        return sorted(found, key=lambda candidate: -candidate.fit)

    async def _entries_for(self, asker: str) -> dict[str, IndexEntry]:
        """Those that differ from the public ones, since the agent has worked for this asker."""
        known = {h: profile for h, profile in self._profiles.items() if asker in profile.tasks}
        return await self._beside(lambda: {h: each.entry_for(asker) for h, each in known.items()})

    async def _ranking(
        self, query: str, vector: bytes | None, asker: str, own: Mapping[str, IndexEntry]
    ) -> Iterator[tuple[str, float]]:
        agents = self._directory.agents
        weights = {
            handle: search_weight(record)
            for address, record in self._records.all_for(asker).items()
            if (agent := agents.get(handle := address.rpartition("/")[2]))
            and agent.address == address
        }
        return await self._beside(self._index.rank, query, vector, None, weights, own)

    async def _prepare_for(self, query: str) -> bytes | None:
        """Bring the index up to date, and give the query's embedding if there is a model."""
        await asyncio.wait([self._loading], timeout=_PATIENCE)
        await self.refresh(batches=4)
        embedder = self._embedder
        return (await self._beside(embedder.embed, [query]))[0] if embedder else None

    async def refresh(self, batches: int) -> None:
        async with self._indexing:
            self._learned, news = await self._store.changed_since(self._learned)
            self._unlearned.update(dict.fromkeys(news))
            for _ in range(batches):
                # Newest first: whoever has just joined wants to be found.
                if batch := list(islice(reversed(self._stale), _BATCH)):
                    await self._index_agents(batch)
                for pair in list(islice(self._unlearned, _BATCH)):
                    await self._learn(*pair)
                    del self._unlearned[pair]

    def _page(
        self, ranking: Iterable[tuple[str, float]], request: Search, by: Principal
    ) -> list[Listing]:
        orders = self._directory.oversight

        def matches() -> Iterator[tuple[Registered, float]]:
            for handle, score in ranking:
                agent = self._directory.agents.get(handle)
                if (
                    agent
                    and self._fits(agent, request)
                    and (
                        by.is_overseer
                        or (may_use(by.name, agent) and not orders.objection_to_work(agent))
                    )
                ):
                    yield agent, score

        return [
            self._listing(agent, by.name).model_copy(update={"score": round(score, 3)})
            for agent, score in islice(matches(), request.offset, request.offset + request.limit)
        ]

    def _fits(self, agent: Registered, request: Search) -> bool:
        card = agent.card
        return (
            request.kind in (None, card.kind)
            and request.online in (None, self._online(agent.address))
            and (not request.skill or request.skill.casefold() in map(str.casefold, card.skills))
        )

    async def _index_agents(self, handles: list[str]) -> None:
        for handle in handles:
            del self._stale[handle]
        try:
            for handle in handles:
                if agent := self._directory.agents.get(handle):
                    await self._index_agent(agent, {}, await self._store.askers_of(agent.address))
                else:
                    self._profiles.pop(handle, None)
                    await self._beside(self._index.remove, handle)
        except BaseException:
            self._stale.update(dict.fromkeys(handles))
            raise

    async def _learn(self, address: str, asker: str) -> None:
        handle = address.rpartition("/")[2]
        agent = self._directory.agents.get(handle)
        if agent and agent.address == address and handle not in self._stale:
            known = self._profiles[handle].tasks if handle in self._profiles else {}
            await self._index_agent(agent, known, [asker])

    async def _index_agent(
        self, agent: Registered, known: Mapping[str, Examples], askers: Iterable[str]
    ) -> None:
        """With the tasks that are known, and those of these askers as they are now."""
        card = agent.card
        profile = await self._profile(card.name, card.search_text, card.examples)
        profile.tasks.update(known)
        for asker in askers:
            profile.tasks.pop(asker, None)
            if tasks := await self._store.tasks_of(agent.address, asker, _RECENT_TASKS):
                profile.tasks[asker] = await self._examples(tasks)
        await self._enter(self._index, card.handle, profile)
        self._profiles.pop(card.handle, None)
        if profile.tasks:
            self._profiles[card.handle] = profile

    async def _profile(self, name: str, about: str, examples: Iterable[str]) -> SearchProfile:
        texts = _describe(name, about)
        description = Examples.from_text(texts[0], await self._vectors(texts))
        return SearchProfile(description, await self._examples(list(examples)))

    async def _examples(self, tasks: list[str]) -> Examples:
        # Any other word of a task could be confirmed by whoever searches for it.
        hints = self._embedder.everyday_words(" ".join(tasks)) if self._embedder else []
        return Examples.from_text(" ".join(hints), await self._vectors(tasks))

    async def _enter(self, index: SearchIndex, key: str, profile: SearchProfile) -> None:
        await self._beside(lambda: index.put_entry(key, profile.entry_for()))

    async def _vectors(self, texts: list[str]) -> list[bytes]:
        if (embedder := self._embedder) is None:
            return []
        known = await self._store.vectors(embedder.name, texts)
        if missing := [text for text in texts if text not in known]:
            fresh = dict(zip(missing, await self._beside(embedder.embed, missing), strict=True))
            with suppress(StoreError):  # it is only a cache
                await self._store.save_vectors(embedder.name, fresh)
            known |= fresh
        return [known[text] for text in texts]

    async def _load(self, model: str) -> None:
        try:
            self._embedder, self._note = await run_in_thread(Embedder, model), ""
            self._stale = dict.fromkeys(self._directory.agents) | self._stale
        except SetupError as error:
            self._note = str(error)
            log.debug("Search is lexical. %s", error)

    async def _keep_fresh(self) -> None:
        while True:
            with suppress(StoreError):
                await self.refresh(batches=1)
            await asyncio.sleep(0.01 if self._stale or self._unlearned else 1)

    async def _beside(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, function, *arguments)


def _describe(name: str, about: str) -> list[str]:
    """With its name and without, since a name is as often a brand as a description."""
    return [f"{' '.join(split_words(name))}: {about}", *([about] if about else [])]
