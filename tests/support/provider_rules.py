"""What real model services refuse, in words close to their own.

Each rule takes a request's body, and gives a status and a message if the request is refused.
"""

import json


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from objects_in(inner)


def parts_of(body):
    return {
        part.get("type")
        for message in body.get("messages", ())
        if isinstance(message.get("content"), list)
        for part in message["content"]
    }


def cap_of(body):
    fields = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return next((body[field] for field in fields if field in body), None)


def reply_format(body):
    """The schema to which the reply is held, with the other keys beside it."""
    return (
        body.get("response_format", {}).get("json_schema")
        or body.get("text", {}).get("format")
        or body.get("output_config", {}).get("format")
        or {}
    )


def tools_of(body):
    """Each as its schema, and whether it is strict."""
    tools = [tool.get("function", tool) for tool in body.get("tools") or ()]
    return [(t.get("parameters") or t.get("input_schema"), t.get("strict")) for t in tools]


def _is_open(node):
    return node.get("type") == "object" and node.get("additionalProperties") is not False


def _is_plain_object(schema):
    return schema.get("type") == "object" and not schema.keys() & {"anyOf", "oneOf", "allOf"}


def openai_format(body):
    wanted = reply_format(body)
    for schema, is_strict in [*tools_of(body), (wanted.get("schema"), wanted.get("strict"))]:
        if any(node.get("type") == "array" and "items" not in node for node in objects_in(schema)):
            return 400, "Invalid schema: array schema missing items."
        if is_strict and any(map(_is_open, objects_in(schema))):
            return 400, "Invalid schema: 'additionalProperties' is required to be false."
    if not all(_is_plain_object(schema) for schema, _ in tools_of(body)):
        return 400, "Invalid schema: must have type 'object' and not have 'anyOf' at the top level."
    return None


def anthropic_format(body):
    if "max_tokens" not in body:
        return 400, "max_tokens: Field required"
    if body["max_tokens"] <= body.get("thinking", {}).get("budget_tokens", 0):
        return 400, "`max_tokens` must be greater than `thinking.budget_tokens`."
    if not all(_is_plain_object(schema) for schema, _ in tools_of(body)):
        return 400, "input_schema does not support oneOf, allOf, or anyOf at the top level"
    schema = reply_format(body).get("schema", {})
    if any(map(_is_open, objects_in(schema))):
        return 400, "output_config.format.schema: 'additionalProperties' must be set to false"
    for name, definition in schema.get("$defs", {}).items():
        if f'"#/$defs/{name}"' in json.dumps(definition):
            return 400, "output_config.format.schema: Circular reference detected"
    blocks = list(objects_in(body))
    if sum("cache_control" in block for block in blocks) > 4:
        return 400, "A maximum of 4 blocks with cache_control may be provided."
    if any(block.get("type") == "text" and not block["text"].strip() for block in blocks):
        return 400, "messages: text content blocks must contain non-whitespace text"
    return None


def openai(body):
    if "max_tokens" in body:
        return 400, (
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead."
        )
    if (cap := cap_of(body) or 0) > 16384:
        return 400, (
            f"max_tokens is too large: {cap}. This model supports at most 16384 completion tokens."
        )
    return None


def ollama(body):
    """With a model that cannot see."""
    if "file" in parts_of(body):
        return 400, "invalid message format"
    if "image_url" in parts_of(body):
        return 400, "this model does not support image input"
    return None


def llama_cpp(body):
    if "image_url" in parts_of(body):
        return 500, "image input is not supported - hint: you may need to provide the mmproj"
    return None


def vllm(body):
    if "image_url" in parts_of(body):
        return 400, "served is not a multimodal model"
    if (cap := cap_of(body) or 0) >= 8192:
        return 400, (
            f"This model's maximum context length is 8192 tokens. However, you requested "
            f"{cap + 64} tokens (64 in the messages, {cap} in the completion)."
        )
    return None


def taciturn(body):
    """It takes nothing beyond plain text, and does not say what it minds."""
    if parts_of(body) - {"text"} or reply_format(body) or (cap_of(body) or 0) > 4096:
        return 422, "Unprocessable"
    return None


class PromptCache:
    """Anthropic's: a prefix is kept where a block is marked, and found at the end of any block."""

    def __init__(self):
        self.kept = set()

    def count(self, body):
        """Tokens that are plain, read from the cache, and written to it."""
        blocks = [*body.get("tools", ()), *_blocks(body.get("system", ""))]
        blocks += [block for message in body["messages"] for block in _blocks(message["content"])]
        prefix, read, marked = json.dumps(reply_format(body)), 0, 0
        for block in blocks:
            prefix += json.dumps({k: v for k, v in block.items() if k != "cache_control"})
            tokens = len(prefix) // 4
            read = tokens if prefix in self.kept else read
            is_marked = "cache_control" in block or (
                "cache_control" in body and block is blocks[-1]
            )
            if is_marked and tokens >= 1024:
                self.kept.add(prefix)
                marked = tokens
        read = min(read, marked)
        return tokens - marked, read, marked - read


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content
