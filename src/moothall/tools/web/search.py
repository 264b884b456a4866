"""The `web_search` tool: search the web through SearXNG or Brave, whichever its user names."""

import html
import os
import re
from collections.abc import Sequence
from typing import ClassVar, Self

from pydantic import Field, model_validator

from moothall.errors import require_variable
from moothall.protocol.work.tool_uses import Source
from moothall.runtime.resources import RunResources
from moothall.runtime.work import Work
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool
from moothall.tools.web.requests import NOTHING_FOUND, HttpAddress, get_json, page_source

_MAX_RESULTS = 5
_BRAVE_URL = "https://api.search.brave.com"


class WebSearch(Tool):
    """Search the web."""

    key: ClassVar[str] = "web_search"
    gives_sources: ClassVar[bool] = True
    sees_originals: ClassVar[bool] = False
    url: HttpAddress | None = Field(default=None, kw_only=False)
    """The address of a SearXNG instance, which must list `json` in `search.formats`."""
    api_key_env: str | None = None
    """The environment variable with a key for Brave's search API, which is then used."""

    @model_validator(mode="after")
    def _require_service(self) -> Self:
        if not (self.url or self.api_key_env):
            raise ValueError("Give web_search a SearXNG address, or `api_key_env` for a Brave key.")
        return self

    async def prepare(self, resources: RunResources) -> None:
        if self.api_key_env:
            require_variable(self.api_key_env, "web_search needs a key.")

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(self.web_search, idempotent=True, reads_only=True)]

    async def web_search(self, query: str) -> list[Source] | str:
        """Search the web, and see each result's title, address and summary."""
        base = (self.url or _BRAVE_URL).rstrip("/").removesuffix("/search")
        if self.api_key_env:
            found = await _search_brave(base, query, os.environ[self.api_key_env].strip())
        else:
            found = await _search_searxng(base, query)
        return found[:_MAX_RESULTS] or NOTHING_FOUND


async def _search_brave(base: str, query: str, key: str) -> list[Source]:
    reply = await get_json(
        f"{base}/res/v1/web/search",
        {"q": query, "text_decorations": "false"},
        headers={"X-Subscription-Token": key},
    )
    return [
        page_source(hit["url"], _strip_html(hit.get("title")), _strip_html(hit.get("description")))
        for hit in (reply.get("web") or {}).get("results", ())
        if hit.get("url")
    ]


def _strip_html(snippet: str | None) -> str:
    """Return one of Brave's snippets as text. Even without decorations, they hold entities."""
    text = re.sub(r"</?strong>", "", snippet or "")
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text)


async def _search_searxng(base: str, query: str) -> list[Source]:
    reply = await get_json(
        f"{base}/search",
        {"q": query, "format": "json"},
        remedy_if_forbidden="SearXNG must list json in `search.formats`.",
    )
    infoboxes = [
        page_source(box["id"], box.get("infobox"), box["content"])
        for box in reply.get("infoboxes", ())
        if box.get("id") and box.get("content")
    ]
    hits = [
        page_source(hit["url"], hit.get("title"), hit.get("content"))
        for hit in reply.get("results", ())
        if hit.get("url")
    ]
    # SearXNG answers with HTTP 200 even if all its engines have failed.
    failures = [f"{engine}: {why}" for engine, why, *_ in reply.get("unresponsive_engines", ())]
    if failures and not (hits or infoboxes):
        raise ValueError(
            f"The search has an outage: SearXNG's engines failed ({'; '.join(failures)}). "
            "That does not show that there is nothing to find. Try again later."
        )
    return hits or infoboxes
