"""Rewrite a table's rows as sentences, because an entailment model cannot line up columns."""

import re
from collections.abc import Sequence
from itertools import chain, repeat

_GENERIC_COLUMN = re.compile(r"(?i)|event|description|details?|notes?|value")
"""The name of a column whose cells speak for themselves."""
_RULE = re.compile(r"[ |:-]+")


def row_as_sentence(header: Sequence[str], row: Sequence[str]) -> str:
    """Return a sentence like "Plan Plus: Price is $12, Storage is 200 GB."."""
    names = chain(header, repeat(""))  # a row may have more cells than the table has columns
    (first_name, first), *others = zip(names, row, strict=False)
    filled = ((name, cell) for name, cell in others if cell.strip(" -–—"))
    cells = [
        cell if _GENERIC_COLUMN.fullmatch(name) else f"{name} is {cell}" for name, cell in filled
    ]
    if not cells:
        return f"{first_name}: {first}."
    return f"{first_name} {first}: {', '.join(cells)}.".strip()


def tables_as_sentences(text: str) -> str:
    """Return the text with a sentence in place of each row of its Markdown tables."""
    lines: list[str] = []
    header: list[str] = []
    for line in text.split("\n"):
        if "|" not in line:
            header = []
            lines.append(line)
        elif header:
            lines.append(row_as_sentence(header, split_cells(line)))
        elif lines and "|" in lines[-1] and "-" in line and _RULE.fullmatch(line):
            header = split_cells(lines.pop())
        else:
            lines.append(line)
    return "\n".join(lines)


def split_cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", inner)]
