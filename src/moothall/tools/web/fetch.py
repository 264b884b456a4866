"""The `fetch` tool: read a web page. It is the only tool whose address a model chooses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from moothall.config.options import OneOrMore
from moothall.formats.decoding import decode_strictly, is_document
from moothall.formats.documents.extract import file_text, page_text
from moothall.protocol.limits import MB
from moothall.protocol.work.tool_uses import Source
from moothall.runtime.work import Work
from moothall.threads import run_in_thread
from moothall.tools.core.action import Action
from moothall.tools.core.tool import Tool
from moothall.tools.web.requests import HEADERS, TIMEOUT_SECONDS

if TYPE_CHECKING:
    from httpx2 import Response


class Fetch(Tool):
    """Read a page or a document of up to 10 MB."""

    key: ClassVar[str] = "fetch"
    sees_originals: ClassVar[bool] = False
    hosts: OneOrMore[str] = Field(default=(), kw_only=False)
    """If any are given, the only hosts that may be fetched."""
    allow_private: bool = False
    """Allow loopback and private addresses, which are otherwise refused, after a redirect too.
    Cloud metadata addresses are always refused."""

    async def actions(self, work: Work) -> Sequence[Action]:
        return [Action(self.fetch, idempotent=True, reads_only=True)]

    async def fetch(self, url: str) -> Source:
        """Read a web page or a document."""
        import httpx2
        from pydantic_ai.models import safe_download

        try:
            # It checks the address at every redirect, and connects to just the one that it checked.
            response = await safe_download(
                url,
                max_bytes=10 * MB,
                allow_local=self.allow_private,
                allowed_domains=list(self.hosts) or None,
                headers={**HEADERS, "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8"},
                timeout=TIMEOUT_SECONDS,
            )
        except (ValueError, httpx2.InvalidURL, httpx2.HTTPError) as error:
            raise ValueError(f"Failed to fetch {url}: {error}") from None
        return Source(url, await run_in_thread(_response_text, url, response))


def _response_text(url: str, response: "Response") -> str:
    """Return the text, going by the content and its declared type before the address."""
    content = response.content
    if is_document(content):
        return file_text("The document", content)
    media_type = response.headers.get("content-type", "text/html")
    is_page = "html" in media_type.lower()
    is_declared = response.charset_encoding is not None
    text = response.text if is_declared else decode_strictly(url, content, is_page=is_page)
    if text is None:
        raise ValueError(f"That is {media_type}, which cannot be read as text.")
    if is_page:
        return page_text(url, text)
    return file_text("The notebook.ipynb", content) if url.endswith(".ipynb") else text
