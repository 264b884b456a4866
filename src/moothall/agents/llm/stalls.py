"""Notice when a model's use of tools leads nowhere: it repeats itself, or meets only errors."""

import re
from collections import Counter
from collections.abc import Sequence

from moothall.errors import MoothallError
from moothall.protocol.values import digest_of
from moothall.tools.core.outcome import ToolOutcome

REPEATS_BEFORE_WARNING = 3
ERRORS_BEFORE_WARNING = 8
"""Both count rounds in a row. At twice as many, the work ends."""

_MAX_REREADINGS = 3
"""Without a limit, a cycle that is longer than the window would never count as one."""
_DURATION = re.compile(r"\d+(\.\d+)? ?(ms|s|seconds)\b")
"""As at the end of a test run. It differs between two outcomes that are otherwise the same."""
_ADVICE = (
    "Try another way, or reply with what you have and say what is missing. If this goes on, your "
    "work is ended."
)


class Stalled(MoothallError):
    """A model went on using its tools to no effect, although it was warned."""


class StallDetector:
    """Follows the rounds of one attempt. A cycle of any length counts as repeats."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()
        self._stale: set[str] = set()
        """The uses that count as repeats if they are made again."""
        self._repeats = 0
        self._errors = 0
        self._last: Sequence[ToolOutcome] = ()

    def add_round(self, outcomes: Sequence[ToolOutcome]) -> None:
        signatures = set(map(_signature, outcomes))
        self._repeats = self._repeats + 1 if signatures <= self._stale else 0
        self._errors = self._errors + 1 if all(each.failed for each in outcomes) else 0
        self._seen.update(signatures)
        self._stale |= signatures
        self._last = outcomes

    def allow_rereading(self) -> None:
        """Let each use be made again, a few times at most, as its outcome is out of view."""
        self._stale = {use for use, count in self._seen.items() if count > _MAX_REREADINGS}

    @property
    def warning(self) -> str | None:
        """What to tell the model, if the last round has brought it to a warning."""
        if self._repeats == REPEATS_BEFORE_WARNING:
            return f"Your last {self._repeats} rounds only repeated earlier calls. {_ADVICE}"
        if self._errors == ERRORS_BEFORE_WARNING:
            return f"Your last {self._errors} rounds of calls all failed. {_ADVICE}"
        return None

    @property
    def reason_to_stop(self) -> str | None:
        """Why the work should end, in words for the asker, if it should."""
        tools = ", ".join(dict.fromkeys(f"{each.tool:.64}" for each in self._last))
        if self._repeats >= 2 * REPEATS_BEFORE_WARNING:
            what = f"{self._repeats} rounds in a row repeated earlier calls with the same outcomes"
        elif self._errors >= 2 * ERRORS_BEFORE_WARNING:
            what = f"{self._errors} rounds of calls in a row failed"
        else:
            return None
        return (
            f"The model is stuck: {what}, the last with {tools:.200}. Check those tools, reword "
            "the goal, or use a stronger model."
        )


def _signature(outcome: ToolOutcome) -> str:
    text = _DURATION.sub("", outcome.raw_text)
    sources = [source.name for source in outcome.sources]
    return digest_of([outcome.tool, outcome.arguments, text, sources])
