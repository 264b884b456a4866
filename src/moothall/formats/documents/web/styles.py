"""Turn the meaning that a page's own CSS gives into plain markup.

That is hidden, struck, raised and lowered text, and figures that stand apart. Linked style sheets
are never fetched, so where a style is unknown, neighbouring digits are kept apart.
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

_MAX_MATCH_ATTEMPTS = 200_000
"""Past so many attempts to match a selector, the page's rules count as unknown."""

_SPACING_PROPERTIES = r"float|position|vertical-align|(margin|padding)(-left|-right|-inline[\w-]*)?"
_DECLARATION = re.compile(
    rf"(?:^|;)\s*(display|visibility|text-decoration|font-size|{_SPACING_PROPERTIES})(?:-line)?\s*:([^;]*)"
)
_PHRASE_TAGS = {"span", "a", "b", "i", "u", "em", "strong", "font", "mark", "ins", "wbr"}
_INLINE_TAGS = {*_PHRASE_TAGS, "small", "label", "time", "data", "abbr", "cite", "button", "output"}
_BLOCK_DISPLAYS = {"block", "flex", "grid", "list-item", "table", "table-row", "flow-root"}
_TAGS_BY_ALIGNMENT = {"super": "sup", "sub": "sub"}


def apply_styles(page: BeautifulSoup, is_skipped: Callable[[Tag], bool]) -> None:
    """Rewrite the page as its styles show it, and remove each element that `is_skipped`.

    An element that a style hides gets the attribute `hidden` before `is_skipped` is asked.
    """
    tags = page.find_all(True)
    css = re.sub(r"(?s)/\*.*?(\*/|\Z)|<!--|-->", "", "\n".join(map(_read_sheet, page("style"))))
    styles, are_all_tried = _compute_styles(tags, css)
    is_whole = are_all_tried and "@import" not in css and not page.find("link", rel="stylesheet")
    known = set(re.findall(r"\.([\w-]+)", css)) if is_whole else set()
    apart = {id(tag) for tag in tags if _may_stand_apart(tag, styles, known)}
    for tag in tags:
        if style := styles.get(id(tag)):
            _apply_style(page, tag, style, styles)
    for tag in tags:
        if not tag.decomposed and is_skipped(tag):
            tag.decompose()
    _separate_figures(page, apart)


def _read_sheet(style: Tag) -> str:
    media = style.get("media") or "all"
    css = style.get_text()
    return css if media in ("all", "screen") else f"@media {media} {{{css}}}"


def _compute_styles(tags: list[Tag], css: str) -> tuple[dict[int, Style], bool]:
    """Return each element's style by its `id()`, and whether every rule was tried."""
    tags_by_key = defaultdict(list)
    for tag in tags:
        classes = (f".{name}" for name in tag.get_attribute_list("class"))
        for name in ("", tag.name, f"#{tag.get('id')}", *classes):
            tags_by_key[name].append(tag)
    applied: list[tuple[Tag, Style]] = []
    attempts = 0
    for selector, style in sorted(_parse_rules(css), key=lambda rule: _specificity(rule[0])):
        candidates = tags_by_key[_index_key(selector)]
        attempts += len(candidates)
        if attempts > _MAX_MATCH_ATTEMPTS:
            applied = []
            break
        with suppress(Exception):  # like a browser, pass over a selector that is not understood
            applied += [(tag, style) for tag in candidates if tag.css.match(selector)]
    applied += [
        (tag, _parse_declarations(str(tag["style"]))) for tag in tags if tag.has_attr("style")
    ]
    styles: dict[int, Style] = defaultdict(dict)
    for is_important in (False, True):
        for tag, style in applied:
            for key, value in style.items():
                if ("!" in value) == is_important:
                    styles[id(tag)][key] = value.partition("!")[0].strip()
    return styles, attempts <= _MAX_MATCH_ATTEMPTS


def _index_key(selector: str) -> str:
    """Return a class, id or tag name that every match of the selector has, or else ""."""
    bare = re.sub(r"\([^()]*\)|\[[^][]*\]", "", selector)
    subject = re.split(r"[\s>+~]", bare)[-1]
    key = re.search(r"[.#][\w-]+", subject) or re.match(r"\w+", subject)
    return key[0] if key else ""


def _parse_rules(css: str) -> Iterator[tuple[str, Style]]:
    """Yield each selector with its style. A rule for only some screens can only show things."""
    enclosing: list[str] = []
    for text, brace in re.findall(r"([^{}]*)([{}]|\Z)", css):
        if brace == "{":
            enclosing.append(text.rpartition(";")[2].strip())
        elif enclosing:
            selectors = enclosing.pop()
            style = _parse_declarations(text)
            if any(not outer.startswith("@") or "print" in outer for outer in enclosing):
                continue
            if enclosing:
                style = {k: v for k, v in style.items() if k == "display" and "none" not in v}
            if style:
                listed = re.findall(r"(?:\((?:[^()]|\([^()]*\))*\)|[^,])+", selectors)
                yield from ((each.strip(), style) for each in listed)


def _parse_declarations(declarations: str) -> Style:
    return {found[0]: found[-1] for found in _DECLARATION.findall(declarations.lower())}


def _specificity(selector: str) -> tuple[int, ...]:
    return tuple(len(re.findall(kind, selector)) for kind in ("#", r"[.:\[]", r"(^|[\s>+~])\w"))


def _apply_style(page: BeautifulSoup, tag: Tag, style: Style, styles: dict[int, Style]) -> None:
    if tag.name in ("html", "body", "main"):  # hidden only until a script has run
        return
    if style.get("display") == "none" and not tag.find("main"):
        tag["hidden"] = ""
    if style.get("visibility") == "hidden" and not tag.find(["main", "math"]):
        inner = (styles.get(id(each), {}).get("visibility") for each in tag.find_all(True))
        if "visible" not in inner:
            for text in _text_nodes(tag):  # a cell keeps its place
                text.replace_with(" ")
    if "line-through" in style.get("text-decoration", ""):
        for text in _text_nodes(tag):
            if text.strip() and not text.find_parent(["del", "s", "strike"]):
                text.wrap(page.new_tag("del"))
    if tag.name in _INLINE_TAGS or "-" in tag.name:
        name = _TAGS_BY_ALIGNMENT.get(style.get("vertical-align", ""))
        if style.get("display") in _BLOCK_DISPLAYS:
            name = "div"
        if name:
            holder = page.new_tag(name)
            holder.extend(list(tag.contents))
            tag.append(holder)


def _may_stand_apart(tag: Tag, styles: dict[int, Style], known_classes: set[str]) -> bool:
    """Return whether a browser might draw a gap, or a change of size, at the element's edges."""
    style = styles.get(id(tag), {})
    return (
        tag.name not in _PHRASE_TAGS
        or not known_classes.issuperset(tag.get_attribute_list("class"))
        or style.get("display", "inline") != "inline"
        or styles.get(id(tag.parent), {}).get("display", "").endswith(("flex", "grid"))
        or bool(re.search(r"%|em|small", style.get("font-size", "")))
        or any(
            re.fullmatch(_SPACING_PROPERTIES, key)
            and re.search(r"[1-9]|left|right|top|absolute", value)
            for key, value in style.items()
        )
    )


def _separate_figures(page: BeautifulSoup, apart: set[int]) -> None:
    """Put a space between the digits of neighbouring elements, unless they are known to touch."""
    for before, after in pairwise(_text_nodes(page)):
        if not (before[-1:].isdecimal() and after[:1].isdecimal()):
            continue
        around_before = {id(tag): tag.name for tag in before.parents}
        around_after = {id(tag): tag.name for tag in after.parents}
        between = around_before.items() ^ around_after.items()
        is_marked = any(name in ("sup", "sub", "del", "s", "strike") for _, name in between)
        is_verbatim = any(name in ("pre", "code", "math") for name in around_after.values())
        if not (is_marked or is_verbatim) and any(tag in apart for tag, _ in between):
            after.insert_before(" ")


def _text_nodes(tag: Tag) -> list[NavigableString]:
    return [each for each in tag.descendants if type(each) is NavigableString]
