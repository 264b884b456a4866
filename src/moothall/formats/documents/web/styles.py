"""Turns what a page's own styles do to its meaning into plain markup.

That is hidden, struck, raised and lowered text, and figures that stand apart.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString

Style = dict[str, str]
"""An element's values for the properties that matter here."""

_MOST_MATCHED = 200_000
"""Past so many trials of a selector, the page's rules count as unknown."""

_PARTING = r"float|position|vertical-align|(margin|padding)(-left|-right|-inline[\w-]*)?"
_DECLARED = re.compile(
    rf"(?:^|;)\s*(display|visibility|text-decoration|font-size|{_PARTING})(?:-line)?\s*:([^;]*)"
)
_PHRASES = {"span", "a", "b", "i", "u", "em", "strong", "font", "mark", "ins", "wbr"}
_INLINE = {*_PHRASES, "small", "label", "time", "data", "abbr", "cite", "button", "output"}
_BLOCKS = {"block", "flex", "grid", "list-item", "table", "table-row", "flow-root"}
_SHIFTS = {"super": "sup", "sub": "sub"}


def apply_styles(page: BeautifulSoup, is_unread: Callable[[Tag], bool]) -> None:
    """What styles hide gets the attribute `hidden`. Then what `is_unread` is taken out."""
    tags = page.find_all(True)
    css = re.sub(r"(?s)/\*.*?(\*/|\Z)|<!--|-->", "", "\n".join(map(_sheet, page("style"))))
    looks, are_all_tried = _looks(tags, css)
    is_whole = are_all_tried and "@import" not in css and not page.find("link", rel="stylesheet")
    known = set(re.findall(r"\.([\w-]+)", css)) if is_whole else set()
    apart = {id(tag) for tag in tags if _may_stand_apart(tag, looks, known)}
    for tag in tags:
        if look := looks.get(id(tag)):
            _write(page, tag, look, looks)
    for tag in tags:
        if not tag.decomposed and is_unread(tag):
            tag.decompose()
    _part_figures(page, apart)


def _sheet(style: Tag) -> str:
    media, css = style.get("media") or "all", style.get_text()
    return css if media in ("all", "screen") else f"@media {media} {{{css}}}"


def _looks(tags: list[Tag], css: str) -> tuple[dict[int, Style], bool]:
    """By each element's id(), and whether every rule was tried."""
    named = defaultdict(list)
    for tag in tags:
        classes = (f".{name}" for name in tag.get_attribute_list("class"))
        for name in ("", tag.name, f"#{tag.get('id')}", *classes):
            named[name].append(tag)
    applied: list[tuple[Tag, Style]] = []
    trials = 0
    for selector, look in sorted(_rules(css), key=lambda rule: _weight(rule[0])):
        last = re.split(r"[\s>+~]", re.sub(r"\([^()]*\)|\[[^][]*\]", "", selector))[-1]
        key_part = re.search(r"[.#][\w-]+", last) or re.match(r"\w+", last)
        candidates = named[key_part[0] if key_part else ""]
        if (trials := trials + len(candidates)) > _MOST_MATCHED:
            applied = []
            break
        with suppress(Exception):  # like a browser, pass over a selector that is not understood
            applied += [(tag, look) for tag in candidates if tag.css.match(selector)]
    applied += [(tag, _look(str(tag["style"]))) for tag in tags if tag.has_attr("style")]
    looks: dict[int, Style] = defaultdict(dict)
    for is_important in (False, True):
        for tag, look in applied:
            for key, value in look.items():
                if ("!" in value) == is_important:
                    looks[id(tag)][key] = value.partition("!")[0].strip()
    return looks, trials <= _MOST_MATCHED


def _rules(css: str) -> Iterator[tuple[str, Style]]:
    """A rule for some screens only may show an element, and does nothing else."""
    within: list[str] = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", css):
        if brace == "{":
            within.append(text.rpartition(";")[2].strip())
        elif within:
            selectors, look = within.pop(), _look(text)
            if any(not outer.startswith("@") or "print" in outer for outer in within):
                continue
            if within:
                look = {k: v for k, v in look.items() if k == "display" and "none" not in v}
            if look:
                listed = re.findall(r"(?:\((?:[^()]|\([^()]*\))*\)|[^,])+", selectors)
                yield from ((each.strip(), look) for each in listed)


def _look(declarations: str) -> Style:
    return {found[0]: found[-1] for found in _DECLARED.findall(declarations.lower())}


def _weight(selector: str) -> tuple[int, ...]:
    return tuple(len(re.findall(kind, selector)) for kind in ("#", r"[.:\[]", r"(^|[\s>+~])\w"))


def _write(page: BeautifulSoup, tag: Tag, look: Style, looks: dict[int, Style]) -> None:
    if tag.name in ("html", "body", "main"):  # hidden only until a script has run
        return
    if look.get("display") == "none" and not tag.find("main"):
        tag["hidden"] = ""
    if look.get("visibility") == "hidden" and not tag.find(["main", "math"]):
        inner = (looks.get(id(each), {}).get("visibility") for each in tag.find_all(True))
        if "visible" not in inner:
            for text in _texts(tag):  # a cell keeps its place
                text.replace_with(" ")
    if "line-through" in look.get("text-decoration", ""):
        for text in _texts(tag):
            if text.strip() and not text.find_parent(["del", "s", "strike"]):
                text.wrap(page.new_tag("del"))
    if tag.name in _INLINE or "-" in tag.name:
        is_block = look.get("display") in _BLOCKS
        if name := "div" if is_block else _SHIFTS.get(look.get("vertical-align", "")):
            holder = page.new_tag(name)
            holder.extend(list(tag.contents))
            tag.append(holder)


def _may_stand_apart(tag: Tag, looks: dict[int, Style], known_classes: set[str]) -> bool:
    look = looks.get(id(tag), {})
    return (
        tag.name not in _PHRASES
        or not known_classes.issuperset(tag.get_attribute_list("class"))
        or look.get("display", "inline") != "inline"
        or looks.get(id(tag.parent), {}).get("display", "").endswith(("flex", "grid"))
        or bool(re.search(r"%|em|small", look.get("font-size", "")))
        or any(
            re.fullmatch(_PARTING, key) and re.search(r"[1-9]|left|right|top|absolute", value)
            for key, value in look.items()
        )
    )


def _part_figures(page: BeautifulSoup, apart: set[int]) -> None:
    """A space goes between digits of neighbouring elements, unless they are known to touch."""
    for before, after in pairwise(_texts(page)):
        if before[-1:].isdecimal() and after[:1].isdecimal():
            left, right = ({id(tag): tag.name for tag in t.parents} for t in (before, after))
            between = left.items() ^ right.items()
            is_marked = any(name in ("sup", "sub", "del", "s", "strike") for _, name in between)
            is_verbatim = {"pre", "code", "math"} & {*right.values()}
            if not (is_marked or is_verbatim) and any(tag in apart for tag, _ in between):
                after.insert_before(" ")


def _texts(tag: Tag) -> list[NavigableString]:
    return [each for each in tag.descendants if type(each) is NavigableString]
