"""Find agents by what their cards say, and by the tasks that they have got past the gate."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from moothall.hub.directory.directory import Directory
from moothall.hub.directory.indexer import AgentIndexer
from moothall.hub.directory.indexers import Indexers
from moothall.hub.directory.principal import Principal, may_use
from moothall.hub.directory.records import Records
from moothall.protocol.log.directory import FoundAgents, Listing, Registered
from moothall.protocol.requests import Search
from moothall.protocol.team.charter import Member
from moothall.protocol.work.board import Candidate
from moothall.rules.governance.trust import search_weight
from moothall.search.index import IndexEntry

_SHORTLIST = 10
_MIN_FIT = 0.22
"""With embeddings, an agent below this is taken not to have the skill."""
_MAX_DESCRIPTION = 300


class Discovery:
    """Ranks agents for a client's search, and for a room that wants to invite one."""

    def __init__(
        self,
        directory: Directory,
        indexers: Indexers,
        records: Records,
        is_online: Callable[[str], bool],
        listing: Callable[[Registered, str], Listing],
    ) -> None:
        self._directory = directory
        self.indexers = indexers
        self._records = records
        self._is_online = is_online
        self._listing = listing

    async def refresh(self, batches: int) -> None:
        await self.indexers.refresh(batches)

    def close(self) -> None:
        self.indexers.close()

    async def search(self, request: Search, by: Principal) -> FoundAgents:
        """Return a page of the agents that the caller may see: best first, or else by handle."""
        await self._records.refresh()
        if not request.query.strip():
            everyone = ((handle, 0.0) for handle in sorted(self._directory.agents))
            return FoundAgents(agents=self._page(everyone, request, by), method="none")
        indexer = await self.indexers.for_query(request.query)
        vector = await indexer.prepare_query(request.query)
        entries = await indexer.entries_for(by.name)
        ranking = await self._rank(indexer, request.query, vector, by.name, entries)
        return FoundAgents(
            agents=self._page(ranking, request, by),
            method="hybrid" if vector else "lexical",
            note=indexer.note,
        )

    async def candidates(
        self,
        query: str,
        asker: str,
        reserves: Mapping[str, Member],
        is_eligible: Callable[[Registered], bool],
    ) -> list[Candidate]:
        """Return those of a room's reserves and of the hub's agents that fit, best first."""
        indexer = await self.indexers.for_query(query)
        vector = await indexer.prepare_query(query)
        min_fit = _MIN_FIT if vector else 0
        found = []

        reserve_index = await indexer.index_members(reserves)
        for handle, member in reserves.items():
            fit = await indexer.in_thread(reserve_index.relevance, handle, query, vector, None)
            if fit > min_fit:
                found.append(_candidate(handle, member.description, fit))

        await self._records.refresh()
        entries = await indexer.entries_for(asker)
        ranking = await self._rank(indexer, query, vector, asker, entries)
        ranked = (self._directory.agents.get(handle) for handle, _ in ranking)
        eligible = (agent for agent in ranked if agent and is_eligible(agent))
        for agent in list(islice(eligible, _SHORTLIST)):
            handle = agent.card.handle
            entry = entries.get(handle)
            fit = await indexer.in_thread(indexer.index.relevance, handle, query, vector, entry)
            if fit > min_fit:
                weight = search_weight(self._records.record_for(agent.address, asker))
                found.append(_candidate(handle, agent.card.search_text, min(fit * weight, 1)))
        return sorted(found, key=lambda candidate: -candidate.fit)

    async def _rank(
        self,
        indexer: AgentIndexer,
        query: str,
        vector: bytes | None,
        asker: str,
        entries: Mapping[str, IndexEntry],
    ) -> Iterator[tuple[str, float]]:
        """Return handles and scores, weighted by each agent's record as the asker sees it."""
        weights = {}
        for address, record in self._records.all_for(asker).items():
            if agent := self._directory.agent_at(address):
                weights[agent.card.handle] = search_weight(record)
        return await indexer.in_thread(indexer.index.rank, query, vector, None, weights, entries)

    def _page(
        self, ranking: Iterable[tuple[str, float]], request: Search, by: Principal
    ) -> list[Listing]:
        def matches() -> Iterator[tuple[Registered, float]]:
            for handle, score in ranking:
                agent = self._directory.agents.get(handle)
                if agent and self._passes_filters(agent, request) and self._is_visible(agent, by):
                    yield agent, score

        return [
            self._listing(agent, by.name).model_copy(update={"score": round(score, 3)})
            for agent, score in islice(matches(), request.offset, request.offset + request.limit)
        ]

    def _passes_filters(self, agent: Registered, request: Search) -> bool:
        card = agent.card
        return (
            request.kind in (None, card.kind)
            and request.online in (None, self._is_online(agent.address))
            and (not request.skill or request.skill.casefold() in map(str.casefold, card.skills))
        )

    def _is_visible(self, agent: Registered, by: Principal) -> bool:
        if by.is_overseer:
            return True
        return may_use(by.name, agent) and not self._directory.oversight.objection_to_work(agent)


def _candidate(handle: str, description: str, fit: float) -> Candidate:
    return Candidate(handle=handle, description=description[:_MAX_DESCRIPTION], fit=round(fit, 3))
