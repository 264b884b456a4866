"""Emit traces by OpenTelemetry's GenAI conventions. They cost nothing until they are turned on.

A span holds names, counts and the types of errors. Content is added only on request.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.util import find_spec

from opentelemetry import context, trace
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_PROPAGATOR = TraceContextTextMapPropagator()
_tracer = trace.get_tracer("moothall")
"""The tracer of the program that uses Moothall, unless `start_exporting` replaces it."""


def start_exporting(service: str) -> None:
    """Send this process's spans to the collector that the `OTEL_` variables name."""
    global _tracer
    if not (find_spec("opentelemetry.exporter") and find_spec("opentelemetry.sdk")):
        logging.getLogger("moothall").warning("No traces are sent without the extra `otel`.")
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    name = os.environ.get("OTEL_SERVICE_NAME") or service
    # Not the global provider: other libraries would send their own spans, content and all.
    provider = TracerProvider(resource=Resource.create({"service.name": name}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    _tracer = provider.get_tracer("moothall")


def traceparent(span: Span | None = None) -> str | None:
    """Return the header by which another process continues this span, or the current one."""
    carrier: dict[str, str] = {}
    _PROPAGATOR.inject(carrier, trace.set_span_in_context(span) if span else None)
    return carrier.get("traceparent")


def wants_content(span: Span) -> bool:
    """Whether the user has asked for prompts and replies to be put into spans."""
    setting = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "").lower()
    return span.is_recording() and setting in ("true", "span_only", "span_and_event")


def operation_span(
    name: str, subject: str, attributes: dict[str, str], parent: str | None = None
) -> AbstractContextManager[Span]:
    """Return a span for one operation. Name the `attributes` without their prefix `gen_ai.`."""
    unset = isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider)
    if unset and isinstance(_tracer, trace.ProxyTracer) and not parent:
        return nullcontext(trace.INVALID_SPAN)
    return _operation(name, subject, attributes, parent)


@contextmanager
def _operation(
    name: str, subject: str, attributes: dict[str, str], parent: str | None
) -> Iterator[Span]:
    with _tracer.start_as_current_span(
        f"{name} {subject}",
        _context(parent) if parent else None,
        SpanKind.CLIENT if name == "chat" else SpanKind.INTERNAL,
        {f"gen_ai.{key}": value for key, value in {"operation.name": name, **attributes}.items()},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield span
        except Exception as error:
            mark_failed(span, type(error).__name__)
            raise


def mark_failed(span: Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)


class RoomSpan:
    """The span from when a room begins to run until it ends or waits."""

    def __init__(self, room: str, team: str, parent: str | None) -> None:
        attributes = {
            "gen_ai.operation.name": "invoke_workflow",
            "gen_ai.workflow.name": team,
            "gen_ai.conversation.id": room,
        }
        name = f"invoke_workflow {team}"
        self._span = _tracer.start_span(name, _context(parent), attributes=attributes)
        self.traceparent = traceparent(self._span)

    def end(self, status: str) -> None:
        self._span.set_attribute("moothall.status", status)
        if status not in ("running", "waiting", "delivered", "cancelled"):
            mark_failed(self._span, status)
        self._span.end()


def _context(parent: str | None) -> context.Context:
    return _PROPAGATOR.extract({"traceparent": parent} if parent else {}, context.Context())
