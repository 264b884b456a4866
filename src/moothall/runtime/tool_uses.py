"""Read from the log which tools a draft's authors used."""

from moothall.protocol.work.tool_uses import Use
from moothall.runtime.work import Work


async def read_author_tool_uses(work: Work) -> list[Use]:
    return await work.context.read_author_tool_uses()
