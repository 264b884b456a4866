"""Set up this process's own log lines, as plain text or as JSON."""

import json
import logging
import os
import traceback
from datetime import UTC, datetime

event_log = logging.getLogger("moothall.events")
"""Gets a line for each stored event's envelope, which holds no content."""


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        error = record.exc_info[1] if record.exc_info else None
        if error:  # its message is left out, since that may quote content
            frames = traceback.extract_tb(error.__traceback__)
            line["error"] = type(error).__name__
            line["frames"] = [f"{frame.filename}:{frame.lineno}" for frame in frames]
        return json.dumps(line)


def configure(service: str, level: int = logging.INFO) -> None:
    """Set up logging, and traces if they are wanted. Only for a process that is Moothall's own."""
    log = logging.getLogger("moothall")
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.DEBUG if os.environ.get("MOOTHALL_DEBUG") else level)
    log.propagate = False
    event_log.disabled = os.environ.get("MOOTHALL_LOG", "").lower() != "json"
    if not event_log.disabled:
        handler.setFormatter(_JsonFormatter())
    if any(os.environ.get(f"OTEL_EXPORTER_OTLP{signal}_ENDPOINT") for signal in ("", "_TRACES")):
        from moothall.telemetry import traces

        traces.start_exporting(service)
