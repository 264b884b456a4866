"""`Source`, which a tool returns for a passage that can be cited."""

from moothall.protocol.work.tool_uses import Source as Source
