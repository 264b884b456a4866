"""Extract the words of a fenced block: its data, its markup's text, or its comments and strings."""

import re
import tomllib
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any, Literal, NamedTuple
from xml.etree import ElementTree

import regex
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String
from pygments.util import ClassNotFound
from ruamel.yaml import YAML, AliasEvent
from ruamel.yaml.error import YAMLError

from moothall.checks.grounded.claims.prose import data_lines, load_json
from moothall.formats.text import collapse_spaces
from moothall.protocol.values import Json

Place = Literal["prose", "data", "code"]

_PROSE = ("", "text", "txt", "plain", "plaintext", "markdown", "md")
_DATA = ("json", "json5", "jsonl", "jsonld", "yaml", "toml", "xml", "ini", "properties")
_MARKUP = ("html", "tex", "restructuredtext", "org", "bibtex", "wikitext")
"""Each language is under the first of the names that Pygments has for it."""
_SECTION = re.compile(r"(?m)^\[([^\]\n]+)\]\s*$")
_BLOCK_TAG = re.compile(r"(?i)</?(?:p|div|li|tr|h\d|br|title|section)\b[^<>]*>")
_TAG = re.compile(r"</?\w[^<>]*>|<!\w[^<>]*>")
_WORDED_ATTRIBUTE = re.compile(r"(?i)\b(?:alt|title|content|aria-label)=\"([^\"]*)\"")
_TEX_COMMAND = re.compile(r"\\(?:begin|end|documentclass|usepackage)\S*|\\[a-zA-Z]+")
_COMMENT_MARKS = re.compile(r"(?m)^[\s#/*;%!<\"'`-]+|[\s*/>\"'`-]+$")
_KEY = re.compile(r"(\w+)[\"']?\]? *[:=] *\w?$")
_BARE_SENTENCE = regex.compile(
    r"(?<![\w.]|(?:class|interface|extends) )\p{Lu}\p{Ll}+(?:,? [\p{L}\d'’%]+){2,}"
)


class Part(NamedTuple):
    """Some words of a fenced block, with the kind of place that they stood in."""

    text: str
    place: Place


def split_code_block(info: str, content: str, known: Collection[str]) -> Iterator[Part]:
    """Yield the words of a block whose opening fence is followed by `info`."""
    for sentence in _BARE_SENTENCE.findall(info):
        yield Part(sentence, "code")
    lexer = _find_lexer(info)
    if lexer is None:
        yield Part(content, "prose")
    elif lexer.aliases[0] in _MARKUP:
        yield Part(_without_markup(content), "prose")
    elif lexer.aliases[0] in _DATA:
        yield from _data_parts(content, lexer, known)
    else:
        yield from _code_parts(content, lexer)


def is_code(info: str) -> bool:
    """Return whether the fence names a programming language, and not data, markup or prose."""
    lexer = _find_lexer(info)
    return lexer is not None and lexer.aliases[0] not in (*_DATA, *_MARKUP)


def _find_lexer(info: str) -> Lexer | None:
    language = re.split(r"[^\w+#-]", info.strip().lower())[0]
    try:
        return None if language in _PROSE else get_lexer_by_name(language)
    except ClassNotFound:
        return None


def _data_parts(content: str, lexer: Lexer, known: Collection[str]) -> Iterator[Part]:
    try:
        lines = list(data_lines(_parse_data(content, lexer.aliases[0]), known))
    except (ValueError, SyntaxError, YAMLError, RecursionError):
        yield from (Part(line, "data") for line in _raw_data_lines(content))
        return
    yield from (Part(line, "data") for line in lines)
    comments = (text for token, text in lexer.get_tokens(content) if token in Comment)
    yield from (Part(_strip_comment_marks(comment), "code") for comment in comments)


def _parse_data(content: str, language: str) -> Any:
    if language == "toml":
        return tomllib.loads(content)
    if language == "xml" and "<!ENTITY" not in content:
        return _xml_to_json(ElementTree.fromstring(content.strip()))
    if language == "yaml":
        yaml = YAML(typ="base")
        # A few lines of aliases can stand for billions of values.
        if not any(isinstance(event, AliasEvent) for event in yaml.parse(content)):
            return list(yaml.load_all(content))
    return load_json(content)


def _xml_to_json(element: ElementTree.Element) -> Json:
    text = " ".join(filter(None, [element.text, *(child.tail for child in element)])).strip()
    if not (len(element) or element.attrib):
        return text or "yes"  # an empty element says that the thing is there
    fields: dict[str, Json] = {**element.attrib, "": text}
    for tag in dict.fromkeys(child.tag for child in element):
        children = [_xml_to_json(child) for child in element if child.tag == tag]
        fields[tag] = [fields.get(tag), *children]
    return fields


def _raw_data_lines(content: str) -> Iterator[str]:
    """Yield each line of data that no parser accepts, after the name of its section."""
    section = ""
    for line in content.splitlines():
        if heading := _SECTION.fullmatch(line):
            section = f"{heading[1]}: "
            yield from _BARE_SENTENCE.findall(line)
        else:
            plain = re.sub(r"[{}\[\]<>\"_]|//", " ", re.sub(r" *= *", ": ", line))
            yield section + plain.strip(" ,#;-")


def _without_markup(content: str) -> str:
    attributes = _WORDED_ATTRIBUTE.findall(content)
    text = re.sub(r"(?is)<(style|script)\b.*?</\1>", _as_fence, content)
    text = _TAG.sub(" ", _BLOCK_TAG.sub("\n\n", text))
    return "\n\n".join([re.sub(r"[{}]", "", _TEX_COMMAND.sub("", text)), *attributes])


def _as_fence(element: re.Match[str]) -> str:
    language = "js" if element[1].lower() == "script" else "css"
    return f"\n\n```{language}\n{_TAG.sub('', element[0])}\n```\n\n"


def _code_parts(code: str, lexer: Lexer) -> Iterator[Part]:
    """Yield comments, strings with the names that they are given, and bare sentences."""
    before = ""
    for role, tokens in groupby(lexer.get_tokens(code), key=lambda token: _token_role(token[0])):
        written = "".join(text for _, text in tokens)
        text = _strip_comment_marks(written)
        if role == "code":
            yield from (Part(sentence, "code") for sentence in _BARE_SENTENCE.findall(written))
        elif len(text.split()) > 1 or not text.isascii():
            key = _KEY.search(before) if role == "string" else None
            yield Part(f"{key[1].replace('_', ' ')}: {text}" if key else text, "code")
        before = (before + written)[-80:]


def _token_role(token: Any) -> str:
    if token in Comment:
        return "comment"
    return "string" if token in String else "code"


def _strip_comment_marks(remark: str) -> str:
    plain = _COMMENT_MARKS.sub("", re.sub(r"^[fbru]{1,2}(?=[\"'])", "", remark))
    return collapse_spaces(re.sub(r"[\[\]]", " ", plain))
