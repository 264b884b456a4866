"""What can be checked in a paper without a model."""

import re

from moothall import Draft, Verdict


def figures(draft: Draft) -> bool | Verdict:
    """Every figure stands in the sources or the question. The numbers of a list are none."""
    prose = re.sub(r"^\W*\d+[.)] ", "", draft.text, flags=re.MULTILINE)
    if invented := _figures(prose) - _figures(f"{draft.inputs['sources']} {draft.goal}"):
        return Verdict("reject", f"The figure {min(invented)} is not in the sources. Remove it.")
    return True


def length(draft: Draft) -> bool | Verdict:
    words = len(draft.text.split())
    return 20 <= words <= 250 or Verdict("reject", f"It has {words} words. Write 20 to 250.")


def sections(draft: Draft) -> bool | Verdict:
    distinct = {body.strip() for body in re.split(r"^## .*$", draft.text, flags=re.MULTILINE)[1:]}
    return len(distinct) >= 3 or Verdict("reject", "It needs three distinct sections.")


def _figures(text: str) -> set[str]:
    return {figure.replace(",", "") for figure in re.findall(r"\b\d+(?:[.,]\d+)*", text)}
