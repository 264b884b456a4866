"""Choose the index for a query: one for English, and one for all other languages.

A model that reads many languages finds fewer agents from English than one that reads only English.
So there are two, and the second costs no memory until a query needs it.
"""

import asyncio
import logging
from functools import partial

from moothall.config.environment import Settings
from moothall.errors import SetupError
from moothall.hub.directory.directory import Directory
from moothall.hub.directory.indexer import AgentIndexer
from moothall.parsing.languages import detect_language
from moothall.search import bert_model, multilingual
from moothall.search.embedder import Embedder
from moothall.store.tables.experience import ExperienceStore
from moothall.threads import run_in_thread

log = logging.getLogger("moothall")


class Indexers:
    """A hub's indexes of agents."""

    def __init__(self, directory: Directory, store: ExperienceStore, settings: Settings) -> None:
        self._start = partial(AgentIndexer, directory, store)
        self._english = self._start(partial(Embedder, settings.embeddings))
        is_off = "none" in (settings.embeddings, settings.embeddings_multilingual)
        self._other_model = None if is_off else settings.embeddings_multilingual
        self._other: AgentIndexer | None = None
        self._fetching: asyncio.Task[None] | None = None

    def fetch_models(self) -> None:
        """Start to download the multilingual model, so that no client's search has to."""
        if self._other_model:
            self._fetching = asyncio.create_task(_fetch(self._other_model))

    async def for_query(self, query: str) -> AgentIndexer:
        """Return the index whose model can read the query, or else the English one."""
        if not self._other_model or await run_in_thread(detect_language, query) == "en":
            return self._english
        if self._other is None:
            load = partial(multilingual.MultilingualEmbedder, self._other_model)
            self._other = self._start(load, reads_every_script=True)
        return self._other if await self._other.wait_for_model() else self._english

    async def refresh(self, batches: int) -> None:
        for indexer in filter(None, (self._english, self._other)):
            await indexer.refresh(batches)

    def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
        for indexer in filter(None, (self._english, self._other)):
            indexer.close()


async def _fetch(model: str) -> None:
    try:
        await run_in_thread(bert_model.fetch, model, multilingual.MULTILINGUAL)
    except SetupError as error:
        log.warning("%s", error)
