"""What can be checked in a paper without a model."""

import re

from moothall import Draft, Verdict


def figures(draft: Draft) -> bool | Verdict:
    """Every figure stands in the sources or the question. The numbers of a list are none."""
    prose = re.sub(r"^\W*\d+[.)] ", "", draft.text, flags=re.MULTILINE)
    if invented := _figures(prose) - _figures(f"{draft.inputs['sources']} {draft.goal}"):
        return Verdict("reject", f"The figure {min(invented)} is not in the sources. Remove it.")
    return True


def sections(draft: Draft) -> bool | Verdict:
    bodies = re.split(r"^## .*$", draft.text, flags=re.MULTILINE)[1:]
    distinct = {body.strip() for body in bodies if len(body.split()) >= 20}
    return len(distinct) >= 3 or Verdict(
        "reject", "It needs three distinct sections of some length."
    )


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in re.findall(r"\d+(?:[.,]\d+)*", text)}
