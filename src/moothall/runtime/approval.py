"""Decide whether a person's reply is an approval."""

import re

_YES = frozenset(["y", "yes", "ok", "okay", "approve", "approved"])
_COURTESY = frozenset(["please", "thanks", "thank", "you", "i", "it"])


def is_yes(reply: str) -> bool:
    """Return True only for a plain yes. "Yes, but…" asks for a change."""
    words = set(re.findall(r"[^\s,.!]+", reply.casefold()))
    return bool(words & _YES) and words <= _YES | _COURTESY
