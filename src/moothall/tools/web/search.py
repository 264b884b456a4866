"""Tools that search the web. They call only the service that their user names."""

import html
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from moothall.errors import SetupError
from moothall.protocol.work.tool_uses import Source
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.tool import Action, Tool
from moothall.tools.web.fetch import HEADERS, TIMEOUT_SECONDS

_RESULTS = 5
_BRAVE = "https://api.search.brave.com"

HttpAddress = Annotated[str, Field(pattern=r"^https?://")]


class Wikipedia(Tool):
    """Search and read articles."""

    key: ClassVar[str] = "wikipedia"
    sees_originals: ClassVar[bool] = False
    language: Annotated[str, Field(pattern=r"^[a-z-]{2,12}$")] = Field(default="en", kw_only=False)
    """The edition's code."""
    url: HttpAddress | None = None
    """Another MediaWiki's api.php."""
    without_files: bool = False
    """Only for work that has no files, so that no word of those leaves in a query."""

    async def actions(self, work: Work) -> Sequence[Action]:
        if self.without_files and work.artifacts:
            return []
        return [Action(f, idempotent=True) for f in (self.search_wikipedia, self.read_wikipedia)]

    async def search_wikipedia(self, query: str) -> list[Source] | str:
        """Search Wikipedia, and read the openings of the best articles."""
        pages = await self._pages(generator="search", gsrsearch=query, gsrlimit="3", exintro="1")
        return pages or "Nothing was found. Try other words."

    async def read_wikipedia(self, title: str) -> list[Source] | str:
        """Read a whole Wikipedia article."""
        pages = await self._pages(titles=title.replace("|", " "), redirects="1")
        return pages or "There is no such article. Search for it."

    async def _pages(self, **query: str) -> list[Source]:
        query |= {"action": "query", "prop": "extracts|info", "inprop": "url", "explaintext": "1"}
        url = self.url or f"https://{self.language}.wikipedia.org/w/api.php"
        reply = await _get(url, {**query, "format": "json", "formatversion": "2"})
        if "error" in reply:
            raise ValueError(f"Wikipedia says: {reply['error'].get('info')}")
        pages = sorted(reply.get("query", {}).get("pages", ()), key=lambda p: p.get("index", 0))
        return [_page(p["fullurl"], p["title"], p["extract"]) for p in pages if "extract" in p]


class WebSearch(Tool):
    """Search the web."""

    key: ClassVar[str] = "web_search"
    sees_originals: ClassVar[bool] = False
    url: HttpAddress | None = Field(default=None, kw_only=False)
    """Of a SearXNG instance, which must list `json` in `search.formats`."""
    api_key_env: str | None = None
    """The variable with a key for Brave's search API, which is then used."""

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        if not (self.url or self.api_key_env):
            raise ValueError("Give web_search a SearXNG address, or `api_key_env` for a Brave key.")
        return self

    async def prepare(self, kit: RunResources) -> None:
        if self.api_key_env and not os.environ.get(self.api_key_env, "").strip():
            raise SetupError(f"web_search needs a key. Set the variable {self.api_key_env}.")

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(self.web_search, idempotent=True)]

    async def web_search(self, query: str) -> list[Source] | str:
        """Search the web, and see each result's title, address and summary."""
        base = (self.url or _BRAVE).rstrip("/").removesuffix("/search")
        if self.api_key_env:
            found = await _search_brave(base, query, os.environ[self.api_key_env].strip())
        else:
            found = await _search_searxng(base, query)
        return found[:_RESULTS] or "Nothing was found. Try other words."


async def _search_brave(base: str, query: str, key: str) -> list[Source]:
    reply = await _get(
        f"{base}/res/v1/web/search",
        {"q": query, "text_decorations": "false"},
        headers={"X-Subscription-Token": key},
    )
    return [
        _page(hit["url"], _plain(hit.get("title")), _plain(hit.get("description")))
        for hit in (reply.get("web") or {}).get("results", ())
        if hit.get("url")
    ]


def _plain(markup: str | None) -> str:
    """Brave's snippets are HTML. Without their decorations, they still hold entities."""
    text = re.sub(r"</?strong>", "", markup or "")
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


async def _search_searxng(base: str, query: str) -> list[Source]:
    """It answers with HTTP 200 even if all its engines have failed."""
    reply = await _get(
        f"{base}/search",
        {"q": query, "format": "json"},
        if_forbidden="SearXNG must list json in `search.formats`.",
    )
    boxes = [
        _page(box["id"], box.get("infobox"), box["content"])
        for box in reply.get("infoboxes", ())
        if box.get("id") and box.get("content")
    ]
    hits = [
        _page(hit["url"], hit.get("title"), hit.get("content"))
        for hit in reply.get("results", ())
        if hit.get("url")
    ]
    failures = [f"{engine}: {why}" for engine, why, *_ in reply.get("unresponsive_engines", ())]
    if failures and not (hits or boxes):
        raise ValueError(
            f"The search has an outage: SearXNG's engines failed ({'; '.join(failures)}). "
            "That does not show that there is nothing to find. Try again later."
        )
    return hits or boxes


def _page(url: str, title: str | None, text: str | None) -> Source:
    return Source(url, "\n".join(filter(None, (title, text))))


async def _get(
    url: str,
    query: Mapping[str, str],
    headers: Mapping[str, str] | None = None,
    if_forbidden: str = "",
) -> dict[str, Any]:
    import httpx2

    host = httpx2.URL(url).host
    try:
        async with httpx2.AsyncClient(timeout=TIMEOUT_SECONDS, headers=HEADERS) as client:
            response = await client.get(url, params=query, headers=headers)
    except httpx2.TransportError as error:
        raise ValueError(
            f"The search has an outage: {host} does not answer ({type(error).__name__})."
        ) from None
    if not response.is_success:
        remedy = if_forbidden if response.status_code == 403 else ""
        raise ValueError(f"{host} answered with HTTP {response.status_code}. {remedy}".strip())
    with suppress(ValueError):
        if isinstance(reply := response.json(), dict):
            return reply
    raise ValueError(f"{host} did not answer with search results. Check the tool's address.")
