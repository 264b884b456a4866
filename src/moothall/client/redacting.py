"""A link on which nothing leaves this process before it has been redacted."""

from moothall.privacy.redactor import Redactor
from moothall.privacy.values import redacted
from moothall.protocol.content import Artifact
from moothall.protocol.link import Link, R, Request
from moothall.protocol.notices import Notice


class RedactingLink:
    def __init__(self, link: Link, redactor: Redactor) -> None:
        self._link: Link = link._link if isinstance(link, RedactingLink) else link
        self._redactor = redactor

    async def request(self, request: Request[R]) -> R:
        files: list[Artifact] = []
        request = redacted(request, self._redactor, files)
        if hasattr(request, "blobs"):
            request = request.model_copy(update={"blobs": tuple(file.content for file in files)})
        return await self._link.request(request)

    async def receive(self) -> Notice:
        return await self._link.receive()
