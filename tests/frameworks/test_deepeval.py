"""The manual's DeepEval example, with the real library and a provider on loopback."""

import json
import re
import subprocess
import sys
from pathlib import Path

from support.commands import write

PAGE = Path(__file__).parents[2] / "docs" / "evals.md"


def opinion(verdict):
    said = {"statements": ["It"]}, {"verdicts": [{"verdict": verdict}]}, {"reason": "Off the topic"}
    return map(json.dumps, said)


def test_a_metric_rejects_a_draft_as_a_check_and_scores_the_answer(provider):
    [example] = re.findall(r"(?ms)^```python deepeval\n(.*?)^```", PAGE.read_text("utf-8"))
    example = example.replace("openai:", "openai-chat:") + "print(report.model_dump_json())"
    provider.will("Bananas", *opinion("no"), "Lima", *opinion("yes"))
    ended = subprocess.run(
        [sys.executable, write("app.py", example)], capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    [trial] = json.loads(ended.stdout.splitlines()[-1])["trials"]
    assert trial["grade"] == "right"
    assert trial["attempts"] == 2
    assert trial["scores"][0]["scorer"] == "matches"
    assert "Off the topic" in str(provider.requests[4].body)
