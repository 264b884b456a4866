"""A model server on loopback that speaks OpenAI's two wire formats and Anthropic's."""

import json
import select
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import takewhile

from support import provider_rules

OVERLOADED = {
    "completions": {"error": {"message": "Overloaded", "type": "server_error"}},
    "responses": {"type": "error", "code": "server_error", "message": "Overloaded"},
    "messages": {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
}


@dataclass
class Answer:
    text: str = ""
    tokens: tuple[int, int] | None = (100, 20)
    cut_off: bool = False
    status: int = 200
    headers: dict = field(default_factory=dict)
    hang: bool = False
    breaks_off: bool = False
    stalls: bool = False
    """Where it breaks off, it hangs instead."""
    calls: tuple = ()
    """Tool calls, each a name and its arguments as they go on the wire."""
    one_index: bool = False
    finish: str | None = None
    """The reason that the server gives for the reply's end, in place of the usual one."""
    refuses: bool = False
    """The text is the model's refusal."""
    fails: bool = False
    """Half-way through the stream, the server says that it is overloaded."""
    code: str | None = None
    """Of an error."""
    cached: tuple[int, int] = (0, 0)
    """Further tokens of the prompt: those read from the cache, and those written to it."""


@dataclass
class Request:
    path: str
    headers: object
    body: dict
    time: float


class Provider(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.root}/v1"
        self.requests = []
        self.script = []
        self.rules = []
        """Of one service, out of `services`. Those of the wire format always hold."""
        self.refused = []
        """The requests that broke a rule. They use up no answer."""
        self.closing, self.hung_up = threading.Event(), threading.Event()

    def will(self, *answers):
        """Give these answers in turn, then the last again. A function gets the request's body."""
        self.script = [Answer(a) if isinstance(a, str) else a for a in answers]

    def model(self, **options):
        return {"name": "served", "base_url": self.url, **options}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        answer = self.answer_to(Request(path, self.headers, body, time.monotonic()))
        if answer.hang:
            return self.hang()
        if answer.status == 200 and not body.get("stream"):
            kind, payload = "application/json", json.dumps(whole_chat(answer, body["model"]))
        elif answer.status == 200:
            wire = {"completions": chat, "responses": responses, "messages": anthropic}
            events = wire[path.rpartition("/")[2]](answer, body["model"])
            if answer.breaks_off or answer.fails:
                events = takewhile(lambda e: halves(answer.text)[1] not in json.dumps(e), events)
            if answer.fails:
                events = [*events, OVERLOADED[path.rpartition("/")[2]]]
            kind, payload = "text/event-stream", "".join(map(framed, events))
        else:
            error = {"message": answer.text, "code": answer.code}
            kind, payload = "application/json", json.dumps({"error": error})
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in {"content-type": kind, **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(payload.encode())
        if answer.stalls:
            self.hang()
        return None

    def answer_to(self, request):
        is_anthropic = request.path.endswith("/messages")
        wire_rule = (
            provider_rules.anthropic_format if is_anthropic else provider_rules.openai_format
        )
        for rule in (wire_rule, *self.server.rules):
            if refusal := rule(request.body):
                self.server.refused.append(request)
                return Answer(refusal[1], status=refusal[0])
        script = self.server.script
        answer = script.pop(0) if len(script) > 1 else script[0]
        answer = answer(request.body) if callable(answer) else answer
        self.server.requests.append(request)
        return answer

    def hang(self):
        while not self.server.closing.is_set():
            if select.select([self.connection], [], [], 0.05)[0]:
                self.server.hung_up.set()
                break

    def log_message(self, *_):
        pass


def framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def chat(answer, model):
    chunk = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": model}
    for piece in halves(answer.text):
        delta = {"role": "assistant", "refusal" if answer.refuses else "content": piece}
        yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    for place, (name, arguments) in enumerate(answer.calls):
        call = {
            "index": 0 if answer.one_index else place,
            "id": f"call_{place}",
            "type": "function",
        }
        delta = {"tool_calls": [{**call, "function": {"name": name, "arguments": arguments}}]}
        yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    finish = "length" if answer.cut_off else "tool_calls" if answer.calls else "stop"
    yield {
        **chunk,
        "choices": [{"index": 0, "delta": {}, "finish_reason": answer.finish or finish}],
    }
    if answer.tokens:
        read, written = answer.tokens
        read += sum(answer.cached)
        usage = {
            "prompt_tokens": read,
            "prompt_tokens_details": {"cached_tokens": answer.cached[0]},
            "completion_tokens": written,
            "total_tokens": read + written,
        }
        yield {**chunk, "choices": [], "usage": usage}


def whole_chat(answer, model):
    message = {"role": "assistant", "content": answer.text}
    if answer.calls:
        message["tool_calls"] = [
            {"id": f"call_{n}", "type": "function", "function": {"name": name, "arguments": given}}
            for n, (name, given) in enumerate(answer.calls)
        ]
    *_, last = chat(answer, model)
    finish = "tool_calls" if answer.calls else "stop"
    choice = {"index": 0, "message": message, "finish_reason": answer.finish or finish}
    return {**last, "object": "chat.completion", "choices": [choice]}


def responses(answer, model):
    read, written = answer.tokens
    response = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "output": []}
    item = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    where = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    yield {"type": "response.created", "response": {**response, "status": "in_progress"}}
    yield {"type": "response.output_item.added", "output_index": 0, "item": item}
    for piece in halves(answer.text):
        kind = "refusal" if answer.refuses else "output_text"
        yield {"type": f"response.{kind}.delta", "delta": piece, **where}
    read += sum(answer.cached)
    usage = {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": answer.cached[0]},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": read + written,
    }
    done = {**item, "content": [{"type": "output_text", "text": answer.text, "annotations": []}]}
    completed = {**response, "status": "completed", "output": [done], "usage": usage}
    if answer.finish:
        completed |= {"status": "incomplete", "incomplete_details": {"reason": answer.finish}}
    yield {"type": f"response.{completed['status']}", "response": completed}


def anthropic(answer, model):
    read, written = answer.tokens
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    usage = {"input_tokens": read, "output_tokens": 1}
    usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"] = answer.cached
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    for piece in halves(answer.text):
        delta = {"type": "text_delta", "text": piece}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    for index, (name, arguments) in enumerate(answer.calls, 1):
        block = {"type": "tool_use", "id": f"toolu_{index}", "name": name, "input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        delta = {"type": "input_json_delta", "partial_json": arguments}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    finish = "max_tokens" if answer.cut_off else "tool_use" if answer.calls else "end_turn"
    stop = {"stop_reason": "refusal" if answer.refuses else answer.finish or finish}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": written}}
    yield {"type": "message_stop"}
