"""Read a model's own chat template, and complete it where tool calls or thinking would not work.

Some templates, such as SmolLM3's, tell the model how to call a tool but never write a call out.
The model would not see its own calls, and llama.cpp, which learns their form from the template,
would take them for text. SmolLM3's also asks for a thought only if there is no system prompt.
"""

import mmap
import struct
from pathlib import Path

_KEY = b"tokenizer.chat_template"
_STRING_TYPE = 8
_MAX_HEADER_BYTES = 2**26

_WRITE_OUT_CALLS = r"""
{%- set written = namespace(messages=[], text="") -%}
{%- for message in messages -%}
  {%- set written.text = message.content or "" -%}
  {%- for call in message.tool_calls or [] -%}
    {%- set written.text = written.text ~ ("\n" if written.text else "")
      ~ '<tool_call>\n{"name": "' ~ call.function.name ~ '", "arguments": '
      ~ (call.function.arguments | tojson) ~ "}\n</tool_call>" -%}
  {%- endfor -%}
  {%- set written.messages = written.messages
    + [{"role": message.role, "content": written.text}] -%}
{%- endfor -%}
{%- set messages = written.messages -%}
{%- set xml_tools = tools -%}
"""
_ASK_FOR_A_THOUGHT = r"""
{%- if enable_thinking and messages[0].role == "system" -%}
  {%- set request = "\n\nFirst think the question through, in a <think> block." -%}
  {%- set messages = [{"role": "system", "content": messages[0].content ~ request}]
    + messages[1:] -%}
{%- endif -%}
"""


def load_template(path: Path) -> str:
    """Return the template in this GGUF file, completed if need be. It is empty if there is none."""
    template = _read_template(path)
    if "<tool_call>" in template and not writes_tool_calls(template):
        template = f"{_WRITE_OUT_CALLS.strip()}{template}"
    if '"/think"' in template:
        template = f"{_ASK_FOR_A_THOUGHT.strip()}{template}"
    return template


def writes_tool_calls(template: str) -> bool:
    return "tool_calls" in template


def _read_template(path: Path) -> str:
    """Go straight to the key. gguf's reader would spend ten seconds on the vocabulary before it."""
    entry = struct.pack("<Q", len(_KEY)) + _KEY + struct.pack("<I", _STRING_TYPE)
    if not path.stat().st_size:
        return ""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(entry, 0, _MAX_HEADER_BYTES)
        if start < 0:
            return ""
        content.seek(start + len(entry))
        length = int.from_bytes(content.read(8), "little")
        return content.read(min(length, _MAX_HEADER_BYTES)).decode(errors="replace")
