"""Fence, tidy or shorten text, and write an answer as one text."""

import re

from moothall.formats.decoding import decode_artifact
from moothall.protocol.values import json_text
from moothall.protocol.work.content import Completion


def completion_text(content: Completion) -> str:
    """Return an answer as one text, with its data and text files unless it quotes them already."""
    parts = [content.text.strip(), unquoted_json(content.text, content.data)]
    for file in content.artifacts:
        text = (decode_artifact(file) or "").strip()
        if text not in content.text:
            parts.append(f"{file.name}:\n{add_fence(text)}")
    return "\n\n".join(filter(None, parts))


def unquoted_json(text: str, data: object) -> str:
    """Return the data as JSON, or "" if there is none or the text holds it, in whatever layout."""
    written = "" if data is None else json_text(data)
    return "" if "".join(written.split()) in "".join(text.split()) else written


def add_fence(text: str, language: str = "") -> str:
    """Put the text in a Markdown code fence that is longer than any run of backticks in it."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def strip_fence(text: str) -> str:
    """Remove the code fence from a file that was copied from a chat. Lines keep their numbers."""
    fenced = re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] if fenced else text


def collapse_spaces(text: str) -> str:
    """Return the text on one line, with single spaces between its words and none around them."""
    return " ".join(text.split())


def last_line(text: str) -> str:
    """Return the last line that is not blank."""
    return text.strip().rpartition("\n")[2]


def replace_surrogates(text: str) -> str:
    """Return the text with "?" for each lone surrogate, which could not be stored or sent."""
    return text.encode(errors="replace").decode()


def shorten(text: str, limit: int) -> str:
    """Return about `limit` characters of the text's beginning and end, with the cut marked."""
    if len(text) <= limit:
        return text
    half = max(limit // 2, 1)
    return f"{text[:half]}\n[… {len(text) - 2 * half} characters cut …]\n{text[-half:]}"
