"""Turn an exception into the refusal that a client gets."""

import logging

from pydantic import ValidationError

from moothall.config.problems import first_problem
from moothall.errors import Refusal, SetupError, StoreDamaged, StoreError
from moothall.formats.text import replace_surrogates
from moothall.protocol.link.notices import Refused

log = logging.getLogger("moothall")


def as_refused(error: Exception, request_id: int | None = None) -> Refused:
    """Return the refusal for the error. An unexpected one is logged, and not shown."""
    match error:
        case Refusal():
            return Refused(id=request_id, code=error.code, message=_printable(error))
        case ValidationError():
            return Refused(
                id=request_id, code="invalid", message=_printable(first_problem(error).message)
            )
        case SetupError():
            return Refused(id=request_id, code="invalid", message=_printable(error))
        case StoreDamaged():
            return Refused(id=request_id, code="damaged", message=str(error))
        case StoreError():
            return Refused(id=request_id, code="unavailable", message=str(error))
    log.error("A request failed.", exc_info=error)
    return Refused(id=request_id, code="internal", message="The hub failed. Its log says why.")


def _printable(message: object) -> str:
    """Return the message cut short, without the half characters that JSON cannot hold."""
    return replace_surrogates(str(message)[:1000])
