import re

from moothall import Draft, Verdict


def named_pages(draft: Draft) -> bool | Verdict:
    """Each page that the goal names is there."""
    missing = set(re.findall(r"[\w/-]+\.html\b", draft.goal)) - {f.name for f in draft.artifacts}
    return not missing or Verdict("reject", f"The page {min(missing)} is missing. Ask for it.")
