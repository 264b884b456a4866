"""Read a Jupyter notebook: its prose, its code, and what the code printed."""

import json
from collections.abc import Iterator
from typing import Any

from moothall.formats.markdown import PICTURES_LEFT_OUT, paragraphs
from moothall.formats.text import add_fence


def read(content: bytes) -> str:
    notebook = json.loads(content)
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    parts = [part for cell in notebook["cells"] for part in _read_cell(cell, language)]
    texts = [part for part in parts if part != PICTURES_LEFT_OUT]
    return paragraphs([*texts, PICTURES_LEFT_OUT] if PICTURES_LEFT_OUT in parts else texts)


def _read_cell(cell: Any, language: str) -> Iterator[str]:
    if source := "".join(cell["source"]).rstrip():
        yield add_fence(source, language) if cell["cell_type"] == "code" else source
    yield from map(_read_output, cell.get("outputs", ()))


def _read_output(output: Any) -> str:
    data = output.get("data", {})
    if any(media_type.startswith("image/") for media_type in data):
        return PICTURES_LEFT_OUT
    if "text/markdown" in data:
        return "".join(data["text/markdown"])
    html = "".join(data.get("text/html", ""))
    if "<table" in html:
        from moothall.formats.documents.web.reader import read_page

        return f"Output:\n\n{read_page(html)}"
    if "ename" in output:
        return f"Error: {output['ename']}: {output['evalue']}"
    printed = "".join(output.get("text") or data.get("text/plain", "")).rstrip()
    return f"Output:\n{add_fence(printed)}" if printed else ""
