"""What can be checked in a paper without a model."""

import re

from moothall import Draft, Verdict
from moothall.evidence import Evidence, figures_in


def figures(draft: Draft) -> bool | Verdict:
    """Every figure stands in the sources or the question. The numbers of a list are none."""
    given = Evidence([draft.inputs["sources"], draft.goal])
    for figure in figures_in(draft.text):
        if not given.bears_out(figure):
            why = f"The figure {figure.written} is not in the sources. Remove it."
            return Verdict("reject", why)
    return True


def length(draft: Draft) -> bool | Verdict:
    words = len(draft.text.split())
    return 20 <= words <= 250 or Verdict("reject", f"It has {words} words. Write 20 to 250.")


def sections(draft: Draft) -> bool | Verdict:
    distinct = {body.strip() for body in re.split(r"^## .*$", draft.text, flags=re.MULTILINE)[1:]}
    return len(distinct) >= 3 or Verdict("reject", "It needs three distinct sections.")
