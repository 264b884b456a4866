"""Edit the XML parts of an office file in memory.

Names are matched in any namespace, since Strict Open XML has namespaces of its own.
"""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import TypeAlias
from zipfile import ZipFile

from lxml.etree import QName, SubElement, XMLParser, _Element, fromstring, tostring

from moothall.formats.markdown import Mark, subscript, superscript

Element: TypeAlias = _Element

FALSE_VALUES = ("0", "false", "off")


class Package:
    """An office file's archive. Edits to the elements that it hands out are kept."""

    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._parsed: dict[str, Element] = {}

    def parts(self, pattern: str) -> Iterator[Element]:
        """Yield the root of each part whose name matches the regular expression."""
        for name in sorted(filter(re.compile(pattern).fullmatch, self._archive.namelist())):
            if name not in self._parsed:
                parser = XMLParser(resolve_entities=False)
                self._parsed[name] = fromstring(self._archive.read(name), parser)
            yield self._parsed[name]

    def find(self, pattern: str, *tags: str) -> list[Element]:
        """Return the elements with these tags in the parts whose names match."""
        names = [f"{{*}}{tag}" for tag in tags]
        return [element for part in self.parts(pattern) for element in part.iter(*names)]

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        with ZipFile(packed, "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                part = self._parsed.get(name)
                archive.writestr(name, self._archive.read(name) if part is None else tostring(part))
        return packed.getvalue()


def attribute(element: Element | None, name: str) -> str | None:
    items = () if element is None else element.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), None)


def add_child(parent: Element, *names: str) -> Element:
    """Append nested elements in the parent's namespace, and return the innermost."""
    for name in names:
        parent = SubElement(parent, QName(QName(parent).namespace, name).text)
    return parent


def style_chain(
    name: str | None, styles: dict[str | None, Element], parent: Callable[[Element], str | None]
) -> Iterator[Element]:
    """Yield the named style, and then those that it is based on."""
    seen = set()
    while name and name in styles and name not in seen:
        seen.add(name)
        yield styles[name]
        name = parent(styles[name])


def mark_for_offset(offset: str | None) -> Mark | None:
    """Return how to write text at a height such as "super 58%", "-33%" or "30000"."""
    if not offset or re.match(r"-?0+(%|$)", offset):
        return None
    return subscript if offset.startswith(("sub", "-")) else superscript


def mark_runs(runs: Iterable[Element], mark_of: Callable[[Element], Mark | None]) -> None:
    """Rewrite runs of Open XML text. Neighbours count as one, since editors cut words anywhere."""
    for mark, group in groupby(runs, mark_of):
        texts = [text for run in group for text in run.iterfind("{*}t")] if mark else []
        if mark and texts:
            whole = "".join(text.text or "" for text in texts)
            for text in texts:
                text.text = ""
            texts[0].text = mark(whole)
