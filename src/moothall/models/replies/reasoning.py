"""Separate a model's answer from reasoning that its server has left in the text.

pydantic-ai takes out reasoning fields, thought parts and a `<think>` block that opens a reply.
This module handles the rest. A server often writes the opening mark into the prompt, so a closing
mark alone ends reasoning too. A mark in code, in quotes or in the middle of a sentence is only
being talked about, and stays.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple


class _Marks(NamedTuple):
    opening: str
    closing: str
    is_ordinary: bool = False
    """Whether an answer may hold it as an XML element. If so, it counts only at the start."""


_MARKS = (
    _Marks("<think>", "</think>"),
    _Marks("<thinking>", "</thinking>"),
    _Marks("<reasoning>", "</reasoning>", is_ordinary=True),
    _Marks("<thought>", "</thought>", is_ordinary=True),
    _Marks("<thoughts>", "</thoughts>", is_ordinary=True),
    _Marks("<scratchpad>", "</scratchpad>", is_ordinary=True),
    _Marks("[think]", "[/think]"),  # Mistral
    _Marks("◁think▷", "◁/think▷"),  # Kimi
    _Marks("<|open|>think<|sep|>", "<|close|>think<|sep|>"),  # Kimi K3
    _Marks("<seed:think>", "</seed:think>"),  # Seed
    _Marks("<mm:think>", "</mm:think>"),  # MiniMax
    _Marks("<|channel>thought", "<channel|>"),  # Gemma
    _Marks("<unused94>thought", "<unused95>"),  # MedGemma
    _Marks("<|start_thinking|>", "<|end_thinking|>"),  # Cohere
    _Marks("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThinker
    _Marks("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
)
_BY_MARK = {mark: marks for marks in _MARKS for mark in (marks.opening, marks.closing)}
_ANY_MARK = re.compile("|".join(map(re.escape, _BY_MARK)), re.IGNORECASE | re.ASCII)

# Harmony, the format of gpt-oss, puts reasoning and answer in channels of their own. A server that
# drops special tokens leaves just the words: "analysisLet me see.assistantfinalHello".
_HARMONY_HEADS = ("<|channel|>", "<|start|>assistant")
_FINAL_CHANNEL = re.compile(
    r"<\|channel\|>\s*final\b[^\n]{0,40}?<\|message\|>|(?<![ \w])assistantfinal"
    r"|\[BEGIN FINAL RESPONSE\]"  # Apriel's way to say the same
)
# These endings are too ordinary to count alone, so only a whole block that opens the reply does.
_OPENING_BLOCK = re.compile(
    r"\s*(?:analysis.*?assistantfinal"
    r"|Thinking\.\.\.\r?\n.*?\n\.\.\.done thinking\."  # Ollama's command
    r'|<details type="reasoning".*?</details>)',  # Open WebUI
    re.DOTALL,
)

# What some models put around the answer that follows their reasoning.
_ANSWER_WRAPPER = re.compile(
    r"\A\s*(?:<\|open\|>response<\|sep\|>|<\|START_RESPONSE\|>|<\|begin_of_solution\|>)"
    r"|(?:<\|close\|>(?:response|message)<\|sep\|>|<\|END_RESPONSE\|>|<\|end_of_solution\|>"
    r"|\[END FINAL RESPONSE\]|<\|return\|>|<\|end\|>){1,3}\s{0,9}\Z"
)

# Not the Markdown parser: reasoning may leave a fence open, which must not hide the mark after it.
_QUOTED = re.compile(
    r"""
      ^[ \t]*(?P<fence>`{3,}|~{3,})[^\n`]*\n
        (?:(?![ \t]*(?P=fence)\w)[^\n]*\n)*?[ \t]*(?P=fence)[ \t\r]*$
    | (?P<triple>"{3}|'{3})(?s:.)*?(?P=triple)
    | (?<!`)(?P<ticks>`{1,2})[^`\n]+(?P=ticks)(?!`)
    | (?<![\w\\])[rbf]{0,2}"(?:[^"\\\n]|\\.)*"(?!\w)
    | (?<![\w\\])[rbf]{0,2}'(?:[^'\\\n]|\\.)*'(?!\w)
    | [“«「][^“«「”»」\n]*[”»」]
    | ^(?:[ ]{4}|\t)[ \t]*[<\[◁][^\n]*  # an indented example
    | (?<!\S)(?:\#|//)[ ][^\n]*  # a comment
    """,
    re.MULTILINE | re.VERBOSE,
)
_SENTENCE_SO_FAR = re.compile(r"(?:[\w,:;*>=+|→—-] +|[(*_/]|(?:e\.g|i\.e)\. +)\Z")
_SENTENCE_GOES_ON = re.compile(r" +[a-z(|—-]|[,.;:)*_]")


def strip_reasoning(text: str, request: str = "") -> str:
    """Return the text without its reasoning, or "" if the reasoning never ends.

    An ordinary XML element that `request` names is the form that was asked for, and is kept.
    """
    answer = _without_marked_reasoning(_take_final_channel(text), request.lower())
    if answer == text:
        return text
    return _ANSWER_WRAPPER.sub("", answer).strip("\r\n").removeprefix(" ")


class AnswerStream:
    """Holds back the reasoning with which a streamed reply opens.

    Reasoning with no opening mark cannot be told from an answer until it ends, so it is let by.
    """

    def __init__(self, request: str = "") -> None:
        self._request = request
        self._buffer = ""
        self._has_begun = False

    def feed(self, chunk: str) -> str:
        """Take the next chunk, and return the part of the answer that can be shown."""
        if self._has_begun:
            return chunk
        self._buffer += chunk
        answer = strip_reasoning(self._buffer, self._request)
        head = answer.lstrip().lower()
        openings = (*(marks.opening for marks in _MARKS), *_HARMONY_HEADS)
        if any(opening.startswith(head) for opening in openings):
            return ""
        self._has_begun = True
        return answer


def _take_final_channel(text: str) -> str:
    if block := _OPENING_BLOCK.match(text):
        return text[block.end() :]
    is_harmony = text.lstrip().startswith(_HARMONY_HEADS)
    finals = list(_FINAL_CHANNEL.finditer(text))
    if not is_harmony:
        finals = [final for final in _unquoted(text, finals) if not _is_mentioned(final)]
    if finals:
        return text[finals[-1].end() :]
    return "" if is_harmony else text


def _without_marked_reasoning(text: str, request: str) -> str:
    kept = ""
    while found := _next_mark(text, request, is_first=not kept.strip()):
        marks = _BY_MARK[found[0].lower()]
        if found[0].lower() == marks.closing:
            kept = ""
            text = text[found.end() :]
            continue
        kept += text[: found.start()].rstrip(" ")
        text = _after_closing(text[found.end() :], marks)
    return kept + text


def _after_closing(text: str, marks: _Marks) -> str:
    """Return what follows the reasoning that opens the text, which may quote its own mark."""
    closings = list(re.finditer(re.escape(marks.closing), text, re.IGNORECASE))
    for closing in closings:
        if not text[: closing.start()].endswith(("`", '"', "'")) or closing is closings[-1]:
            return text[closing.end() :]
    return ""


def _next_mark(text: str, request: str, *, is_first: bool) -> re.Match[str] | None:
    """Return the first mark that really opens or closes reasoning."""
    start = len(text) - len(text.lstrip())
    leading = _ANY_MARK.match(text, start)
    if leading and is_first and not _is_asked_for(_BY_MARK[leading[0].lower()], request):
        return leading
    open_in_the_answer: set[_Marks] = set()
    for found in _unquoted(text, list(_ANY_MARK.finditer(text))):
        marks = _BY_MARK[found[0].lower()]
        if _is_asked_for(marks, request):
            continue
        if found[0].lower() == marks.opening:
            if not (marks.is_ordinary or _is_mentioned(found)):
                return found
            open_in_the_answer.add(marks)
        elif marks in open_in_the_answer:
            open_in_the_answer.remove(marks)
        elif not _is_mentioned(found):
            return found
    return None


def _is_asked_for(marks: _Marks, request: str) -> bool:
    return marks.is_ordinary and marks.opening in request


def _unquoted(text: str, matches: list[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Yield the matches that stand outside code, strings and quotations."""
    if not matches:
        return
    spans = _QUOTED.finditer(text)
    span = next(spans, None)
    for match in matches:
        while span and span.end() <= match.start():
            span = next(spans, None)
        if not span or match.start() < span.start():
            yield match


def _is_mentioned(mark: re.Match[str]) -> bool:
    """Return whether the mark is a word of a sentence or an item of a list."""
    before = mark.string[max(mark.start() - 20, 0) : mark.start()]
    after = mark.string[mark.end() :]
    goes_on = bool(_SENTENCE_GOES_ON.match(after))
    in_a_sentence = bool(_SENTENCE_SO_FAR.search(before))
    marks = _BY_MARK.get(mark[0].lower())
    if marks and mark[0].lower() == marks.opening:
        opens_a_block = after.startswith(("\n", "\r")) or marks.closing in after.lower()
        return in_a_sentence or goes_on or not opens_a_block
    if in_a_sentence:
        # Reasoning may end without a full stop. Then a new sentence or paragraph follows the mark.
        after_a_word = before.rstrip()[-1].isalnum()
        return goes_on or not after.strip() or not after_a_word
    return bool(re.match(r" +(?:is|tags?|tokens?|marks?|ends|closes)\b|[,.;:)]\s", after))
