"""Convert what an MCP tool returns into text and files for a model."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from mcp import types

from moothall.protocol.values import json_text, sha256
from moothall.protocol.work.content import Artifact, Completion
from moothall.protocol.work.media_types import extension_for


def to_completion(result: types.CallToolResult) -> Completion:
    """Return the result's text and data. Pictures and other binary content become files."""
    texts: list[str] = []
    files: dict[str, Artifact] = {}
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
    if data is not None and not _repeats_texts(data, texts):
        texts.append(json_text(data))
    return Completion("\n".join(texts), artifacts=tuple(files.values()))


def _repeats_texts(data: object, texts: Sequence[str]) -> bool:
    """Return whether the texts hold the data already, as they do with many servers.

    The SDKs wrap a plain value in an object of one key, and spread a list over several texts.
    """
    if not texts:
        return False
    values = [_parse_if_json(text) for text in texts]
    sent = [*texts, *values, texts, values]
    unwrapped = list(data.values()) if isinstance(data, dict) and len(data) == 1 else []
    return any(form in sent for form in (data, *unwrapped))


def _parse_if_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
