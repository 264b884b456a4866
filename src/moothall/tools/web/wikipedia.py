"""The `wikipedia` tool: search and read the articles of Wikipedia, or of another MediaWiki."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from moothall.protocol.work.tool_uses import Source
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool
from moothall.tools.web.requests import NOTHING_FOUND, HttpAddress, get_json, page_source

_PLAIN_EXTRACTS = {
    "action": "query",
    "prop": "extracts|info",
    "inprop": "url",
    "explaintext": "1",
    "format": "json",
    "formatversion": "2",
}


class Wikipedia(Tool):
    """Search and read articles."""

    key: ClassVar[str] = "wikipedia"
    gives_sources: ClassVar[bool] = True
    sees_originals: ClassVar[bool] = False
    language: Annotated[str, Field(pattern=r"^[a-z-]{2,12}$")] = Field(default="en", kw_only=False)
    """The edition's code."""
    url: HttpAddress | None = None
    """The address of another MediaWiki's api.php."""
    without_files: bool = False
    """Offer it only for work that has no files, so that no word of those leaves in a query."""

    async def actions(self, work: Work) -> Sequence[Action]:
        if self.without_files and work.artifacts:
            return []
        return [
            Action(self.search_wikipedia, idempotent=True, reads_only=True),
            Action(self.read_wikipedia, idempotent=True, reads_only=True),
        ]

    async def search_wikipedia(self, query: str) -> list[Source] | str:
        """Search Wikipedia, and read the openings of the best articles."""
        pages = await self._query(generator="search", gsrsearch=query, gsrlimit="3", exintro="1")
        return pages or NOTHING_FOUND

    async def read_wikipedia(self, title: str) -> list[Source] | str:
        """Read a whole Wikipedia article."""
        pages = await self._query(titles=title.replace("|", " "), redirects="1")
        return pages or "There is no such article. Search for it."

    async def _query(self, **parameters: str) -> list[Source]:
        url = self.url or f"https://{self.language}.wikipedia.org/w/api.php"
        reply = await get_json(url, parameters | _PLAIN_EXTRACTS)
        if "error" in reply:
            raise ValueError(f"Wikipedia says: {reply['error'].get('info')}")
        pages = reply.get("query", {}).get("pages", ())
        return [
            page_source(page["fullurl"], page["title"], page["extract"])
            for page in sorted(pages, key=lambda page: page.get("index", 0))
            if "extract" in page
        ]
