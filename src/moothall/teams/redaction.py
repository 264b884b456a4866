"""A team's redactor, and the asker's view of a result."""

from collections.abc import Sequence

from moothall.privacy import values
from moothall.privacy.kinds import Kind
from moothall.privacy.redactor import Redactor
from moothall.protocol.results import Result
from moothall.store.originals import Originals


def redactor_for(kinds: Sequence[Kind]) -> Redactor | None:
    return Redactor(kinds, Originals()) if kinds else None


def restored(result: Result, redactor: Redactor | None = None) -> Result:
    """The placeholders themselves say what to look up, so this needs no team."""
    return values.restored(result, redactor or Redactor((), Originals()))
