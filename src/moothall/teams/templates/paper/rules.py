"""The checks on a paper that need no model."""

import re

from moothall import Draft, Verdict
from moothall.evidence import Evidence, figures_in


def figures(draft: Draft) -> bool | Verdict:
    """Require every figure to be in the sources or the question. A list's numbers do not count."""
    given = Evidence([draft.inputs["sources"], draft.goal])
    for figure in figures_in(draft.text):
        if not given.bears_out(figure):
            why = f"The figure {figure.written} is not in the sources. Remove it."
            return Verdict("reject", why)
    return True


def length(draft: Draft) -> bool | Verdict:
    words = len(draft.text.split())
    if not 20 <= words <= 250:
        return Verdict("reject", f"It has {words} words. Write 20 to 250.")
    return True


def sections(draft: Draft) -> bool | Verdict:
    distinct = {body.strip() for body in re.split(r"^## .*$", draft.text, flags=re.MULTILINE)[1:]}
    if len(distinct) < 3:
        return Verdict("reject", "It needs three distinct sections.")
    return True
