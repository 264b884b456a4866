"""Search in documents."""

import heapq
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from moothall.config.environment import Settings
from moothall.config.options import OneOrMore
from moothall.config.paths import ExistingPath
from moothall.errors import SetupError
from moothall.protocol.work.content import Artifact
from moothall.protocol.work.tool_uses import Source
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.threads import run_in_thread
from moothall.tools.core.tool import Action, Tool, ToolError

if TYPE_CHECKING:
    from moothall.memory.knowledge.library import Library

_MOST_NAMED = 5


class Knowledge(Tool):
    """Search documents for passages to cite."""

    key: ClassVar[str] = "knowledge"
    folders: OneOrMore[ExistingPath] = Field(default=(), kw_only=False)
    """Searched beside the room's own documents."""
    passages: Annotated[int, Field(ge=1, le=50)] = 4
    """How many a search gives."""

    @property
    def needs_originals(self) -> bool:
        return bool(self.folders)

    async def prepare(self, kit: RunResources) -> None:
        from moothall.memory.knowledge.folders import open_library

        names = [folder.resolve().name for folder in self.folders]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise SetupError(f"Two knowledge folders are named {twice}. Name the one above them.")
        await run_in_thread(open_library(self.folders, sealed=bool(kit.redact)).refresh)

    async def actions(self, work: Work) -> Sequence[Action]:
        from moothall.memory.knowledge.folders import may_be_document, open_library
        from moothall.search.embedder import embed_texts

        theirs = tuple(file for file in work.artifacts if may_be_document(file.name))
        if not (theirs or self.folders):
            return []
        given = await run_in_thread(_library_of, theirs, Settings().embeddings)

        def search_documents(query: str) -> list[Source | str]:
            """Search the documents for passages. Cite one by its [name]."""
            [vector] = embed_texts([query])
            own = open_library(self.folders, sealed=bool(work.meter.resources.redact))
            libraries = (own, given)
            found = (library.search(query, vector, self.passages) for library in libraries)
            best = islice(heapq.merge(*found, key=lambda hit: -hit.relevance), self.passages)
            skipped = [name for library in libraries for name in library.skipped]
            more = " and others" * (len(skipped) > _MOST_NAMED)
            remarks = [f"Not searched, as unreadable: {', '.join(skipped[:_MOST_NAMED])}{more}."]
            remarks *= bool(skipped)
            if sources := [hit.source for hit in best]:
                return [*remarks, *sources]
            raise ToolError(" ".join(["Nothing was found. Try other words.", *remarks]))

        # What has no text to search is left to the prompt, which shows it or stops the room.
        held = [file for file in theirs if file.name not in given.skipped]
        return [Action(search_documents, idempotent=True, holds=held)]


@lru_cache(4)
def _library_of(files: tuple[Artifact, ...], model: str) -> "Library":
    """An asker's files are indexed in memory, so that nothing of them stays on this machine."""
    from moothall.memory.knowledge.library import EmbeddedDocument, Library

    library = Library()
    for file in files:
        try:
            library.put(file.name, EmbeddedDocument.read(file.name, file.content))
        except SetupError as error:
            library.skipped[file.name] = str(error)
    return library
