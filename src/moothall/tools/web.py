"""Read a page. Of the tools that use the web, only this one goes where a model says."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from moothall.client.work import Work
from moothall.protocol.content import Artifact
from moothall.protocol.limits import MB
from moothall.protocol.uses import Source
from moothall.protocol.values import listed
from moothall.reading.entries import options
from moothall.reading.office import text_in
from moothall.reading.text import is_document
from moothall.threads import in_thread
from moothall.tools.tool import Action, Tool

SECONDS = 30
HEADERS = {"User-Agent": "Moothall/1 (a self-hosted agent hub)"}


@options
class Fetch(Tool):
    """Read a page or a PDF of up to 10 MB."""

    key: ClassVar[str] = "fetch"
    sees_originals: ClassVar[bool] = False
    hosts: Annotated[tuple[str, ...], BeforeValidator(listed)] = ()
    """If any are given, the only hosts that may be fetched."""
    _: KW_ONLY
    allow_private: bool = False
    """Also loopback and private addresses, which are otherwise refused, after a redirect too. Cloud
    metadata addresses always are."""

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(self.fetch, idempotent=True)]

    async def fetch(self, url: str) -> Source:
        """Read a web page or a PDF."""
        from pydantic_ai.common_tools.web_fetch import web_fetch_tool
        from pydantic_ai.exceptions import ModelRetry

        # Its guard checks the address at every redirect, and connects to just that one.
        download: Any = web_fetch_tool(
            max_content_length=None,
            max_download_bytes=10 * MB,
            allow_local_urls=self.allow_private,
            allowed_domains=list(self.hosts) or None,
            headers=HEADERS,
            timeout=SECONDS,
        ).function
        try:
            page = await download(url)
        except ModelRetry as refusal:
            raise ValueError(refusal.message) from None
        if isinstance(page, Mapping):
            return _page(page["url"], page["title"], page["content"])
        if not is_document(page.data):
            raise ValueError(f"That is {page.media_type}, which cannot be read as text.")
        return Source(url, await in_thread(text_in, Artifact.of("The document", page.data)))


def _page(url: str, title: str | None, text: str | None) -> Source:
    return Source(url, "\n".join(filter(None, (title, text))))
