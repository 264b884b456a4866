"""What the web tools share: their HTTP settings, and a request to a search service for JSON."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from moothall.protocol.work.tool_uses import Source

TIMEOUT_SECONDS = 30
HEADERS = {"User-Agent": "Moothall/1 (a self-hosted agent hub)"}
NOTHING_FOUND = "Nothing was found. Try other words."

HttpAddress = Annotated[str, Field(pattern=r"^https?://")]


async def get_json(
    url: str,
    query: Mapping[str, str],
    *,
    headers: Mapping[str, str] | None = None,
    remedy_if_forbidden: str = "",
) -> dict[str, Any]:
    """Return the service's JSON object, or raise a ValueError that is worded for the model."""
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
        remedy = remedy_if_forbidden if response.status_code == 403 else ""
        raise ValueError(f"{host} answered with HTTP {response.status_code}. {remedy}".strip())
    with suppress(ValueError):
        reply = response.json()
        if isinstance(reply, dict):
            return reply
    raise ValueError(f"{host} did not answer with search results. Check the tool's address.")


def page_source(url: str, title: str | None, text: str | None) -> Source:
    """Return a search result as a source, which is cited by its address."""
    return Source(url, "\n".join(filter(None, (title, text))))
