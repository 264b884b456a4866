"""Reading a person's yes."""

import re

_YES = frozenset(["y", "yes", "ok", "okay", "approve", "approved"])
_COURTESY = frozenset(["please", "thanks", "thank", "you", "i", "it"])


def is_yes(reply: str) -> bool:
    """Only a plain yes is one. "Yes, but…" asks for a change."""
    words = set(re.findall(r"[^\s,.!]+", reply.casefold()))
    return bool(words & _YES) and words <= _YES | _COURTESY
