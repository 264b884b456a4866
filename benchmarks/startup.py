"""Measure the CPU of whole commands, beside importing LangGraph. See docs/performance.md."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ROUNDS = 10
MOOTHALL = [sys.executable, "-m", "moothall"]
OPENAI_CLIENT = "import pydantic_ai.models as m; m.infer_model('openai-chat:gpt-6-luna')"
COMMANDS = {
    "importing LangGraph": [sys.executable, "-c", "import langgraph.graph"],
    "moothall --help": [*MOOTHALL, "--help"],
    "a run with a function": [*MOOTHALL, "run", "function.yaml", "Which city?"],
    "a run with a hosted model": [*MOOTHALL, "run", "hosted.yaml", "Which city?"],
    "pydantic-ai and a client": [sys.executable, "-c", OPENAI_CLIENT],
}
FILES = {
    "app.py": "def answer(work): return 'Paris'",
    "function.yaml": "agents: {a: {python: 'app.py:answer'}}\nchecks: [contains: Paris]",
    "hosted.yaml": "agents: {a: {model: 'openai-chat:gpt-6-luna'}}\nchecks: [contains: Paris]",
}


class InstantProvider(BaseHTTPRequestHandler):
    """Answers at once in OpenAI's format, so that only Moothall's part of a run is measured."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        choice = {"index": 0, "delta": {"content": "Paris"}, "finish_reason": "stop"}
        chunk = {"id": "1", "created": 1, "model": "gpt-6-luna", "choices": [choice]}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def cpu_seconds(command: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    provider = HTTPServer(("127.0.0.1", 0), InstantProvider)
    threading.Thread(target=provider.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            MOOTHALL_HOME=folder,
            OPENAI_API_KEY="unused",
            OPENAI_BASE_URL=f"http://127.0.0.1:{provider.server_port}/v1",
            NO_PROXY="127.0.0.1",
            PYDANTIC_AI_NO_VERSION_CHECK="1",
            LANGSMITH_TRACING="false",
        )
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        rounds = [[cpu_seconds(each, folder) for each in COMMANDS.values()] for _ in range(ROUNDS)]
    for column, name in enumerate(COMMANDS):
        seconds = statistics.median(each[column] for each in rounds)
        ratio = statistics.median(each[column] / each[0] for each in rounds)
        print(f"{name:26} {seconds * 1000:5.0f} ms  {ratio:5.2f}")


if __name__ == "__main__":
    main()
