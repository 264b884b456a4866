"""Jupyter notebooks: their prose, their code, and what the code printed."""

import json
from collections.abc import Iterator
from typing import Any

from moothall.formats.markdown import PICTURES_LEFT_OUT, paragraphs
from moothall.formats.text import add_fence


def read(content: bytes) -> str:
    notebook = json.loads(content)
    language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
    parts = [part for cell in notebook["cells"] for part in _cell(cell, language)]
    text = paragraphs(part for part in parts if part != PICTURES_LEFT_OUT)
    return paragraphs([text, PICTURES_LEFT_OUT * (PICTURES_LEFT_OUT in parts)])


def _cell(cell: Any, language: str) -> Iterator[str]:
    if source := "".join(cell["source"]).rstrip():
        yield add_fence(source, language) if cell["cell_type"] == "code" else source
    for output in cell.get("outputs", ()):
        data = output.get("data", {})
        if any(kind.startswith("image/") for kind in data):
            yield PICTURES_LEFT_OUT
        elif "text/markdown" in data:
            yield "".join(data["text/markdown"])
        elif "<table" in (html := "".join(data.get("text/html", ""))):
            from moothall.formats.documents.web.reader import read_page

            yield f"Output:\n\n{read_page(html)}"
        elif "ename" in output:
            yield f"Error: {output['ename']}: {output['evalue']}"
        elif printed := "".join(output.get("text") or data.get("text/plain", "")).rstrip():
            yield f"Output:\n{add_fence(printed)}"
