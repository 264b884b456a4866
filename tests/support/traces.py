"""An OpenTelemetry collector on loopback, for the real OTLP exporter to send to."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


class Receiver(ThreadingHTTPServer):
    """Keeps the headers and the body of each post. The first `failures` get a 503."""

    def __init__(self, failures=0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.posts, self.failures = f"http://127.0.0.1:{self.server_port}", [], failures

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Collector(Receiver):
    @property
    def env(self):
        return {"OTEL_EXPORTER_OTLP_ENDPOINT": self.url, "OTEL_BSP_SCHEDULE_DELAY": "50"}

    @property
    def raw(self):
        return b"".join(body for _, body in self.posts)

    @property
    def spans(self):
        return [
            SimpleNamespace(
                service=values(resource.resource)["service.name"],
                name=span.name,
                trace=span.trace_id,
                id=span.span_id,
                parent=span.parent_span_id,
                attributes=values(span),
            )
            for resource in ExportTraceServiceRequest.FromString(self.raw).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]


def values(holder):
    return {each.key: each.value.string_value or each.value.int_value for each in holder.attributes}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.posts.append((dict(self.headers), body))
        self.send_response(503 if len(self.server.posts) <= self.server.failures else 200)
        self.send_header("content-length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
