"""What an MCP tool returns, as text and files for a model."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from mcp import types

from moothall.protocol.values import sha256
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.media_types import extension_for


def to_completion(result: types.CallToolResult) -> Completion:
    """Pictures and other binary content become files."""
    texts, files = list[str](), dict[str, Artifact]()
    for block in result.content:
        item: Any = block.resource if isinstance(block, types.EmbeddedResource) else block
        if isinstance(item, types.ResourceLink):
            texts.append(f"{item.name}: {item.uri}")
        elif hasattr(item, "text"):
            texts.append(item.text)
        else:
            content = base64.b64decode(getattr(item, "data", None) or item.blob)
            name = f"{sha256(content)[:8]}{extension_for(item.mime_type)}"
            files[name] = Artifact.of(name, content, item.mime_type)
    data = result.structured_content
    if data is not None and not _is_among(data, texts):
        texts.append(json.dumps(data, ensure_ascii=False))
    return Completion("\n".join(texts), artifacts=tuple(files.values()))


def _is_among(data: object, texts: Sequence[str]) -> bool:
    """Many servers send their data twice, and the model should not pay for both.

    The SDKs wrap a plain value in an object of one key, and spread a list over several texts.
    """
    values = [_parsed(text) for text in texts]
    sent = [*texts, *values, texts, values] if texts else []
    wrapped = list(data.values()) if isinstance(data, dict) and len(data) == 1 else []
    return any(form in sent for form in (data, *wrapped))


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
