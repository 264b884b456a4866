"""The `knowledge` tool: search folders of documents, and the room's own, for passages to cite."""

from collections.abc import Sequence
from functools import lru_cache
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
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool, ToolError

if TYPE_CHECKING:
    from moothall.memory.knowledge.folders import FolderLibrary
    from moothall.memory.knowledge.library import Library

_MAX_SKIPPED_NAMED = 5


class Knowledge(Tool):
    """Search documents for passages to cite."""

    key: ClassVar[str] = "knowledge"
    gives_sources: ClassVar[bool] = True
    folders: OneOrMore[ExistingPath] = Field(default=(), kw_only=False)
    """The folders to search, beside the room's own documents."""
    passages: Annotated[int, Field(ge=1, le=50)] = 4
    """How many passages a search gives."""

    @property
    def needs_originals(self) -> bool:
        return bool(self.folders)

    async def prepare(self, resources: RunResources) -> None:
        from moothall.search.reranker import shared_reranker

        names = [folder.resolve().name for folder in self.folders]
        for name in names:
            if names.count(name) > 1:
                raise SetupError(
                    f"Two knowledge folders are named {name}. Name the one above them."
                )
        await run_in_thread(self._folder_library(resources).refresh)
        await run_in_thread(shared_reranker)

    async def actions(self, work: Work) -> Sequence[Action]:
        from moothall.memory.knowledge.folders import may_be_document

        documents = tuple(file for file in work.artifacts if may_be_document(file.name))
        if not (documents or self.folders):
            return []
        room_library = await run_in_thread(_index_in_memory, documents, Settings().embeddings)

        def search_documents(query: str) -> list[Source | str]:
            """Search the documents for passages. Cite one by its [name]."""
            return self._search([self._folder_library(work.context.resources), room_library], query)

        # A file with no text to search is left to the prompt, which shows it or stops the room.
        searchable = [file for file in documents if file.name not in room_library.skipped]
        return [
            Action(search_documents, idempotent=True, reads_only=True, queried_files=searchable)
        ]

    def _folder_library(self, resources: RunResources) -> "FolderLibrary":
        from moothall.memory.knowledge.folders import open_library

        return open_library(self.folders, encrypted=bool(resources.redact))

    def _search(
        self, libraries: Sequence["FolderLibrary | Library"], query: str
    ) -> list[Source | str]:
        from moothall.memory.knowledge.retrieval import find_passages

        sources = find_passages(libraries, query, self.passages)
        remarks = _remarks_on_skipped([name for library in libraries for name in library.skipped])
        if not sources:
            raise ToolError(" ".join(["Nothing was found. Try other words.", *remarks]))
        return [*remarks, *sources]


def _remarks_on_skipped(names: list[str]) -> list[str]:
    if not names:
        return []
    listed = ", ".join(names[:_MAX_SKIPPED_NAMED])
    others = " and others" if len(names) > _MAX_SKIPPED_NAMED else ""
    return [f"Not searched in full, as unreadable: {listed}{others}."]


@lru_cache(4)
def _index_in_memory(files: tuple[Artifact, ...], embedding_model: str) -> "Library":
    """Index a room's files in memory, so that nothing of them stays on this machine.

    `embedding_model` is only part of the cache's key.
    """
    from moothall.memory.knowledge.library import EmbeddedDocument, Library

    library = Library()
    for file in files:
        try:
            library.put(file.name, EmbeddedDocument.read(file.name, file.content))
        except SetupError as error:
            library.skipped[file.name] = str(error)
    return library
