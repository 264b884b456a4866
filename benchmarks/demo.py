"""Count how often the task of `make demo` is delivered when every call is sampled.

python benchmarks/demo.py [RUNS]
"""

import sys
from pathlib import Path

from moothall import Team, checks
from moothall.teams.spec.loaded import LoadedTeam

GOAL = "Write the Python function merge_bookings(bookings), which joins those that overlap."
TESTS = Path(__file__).parents[1] / "examples" / "test_bookings.py"
MODEL = {"name": "local", "settings": {"temperature": 0.6}}


def main(runs: int) -> None:
    ask = Team.load("ask", model=MODEL).loaded
    spec = ask.spec.replace(checks=[checks.PythonTests(TESTS)])
    team = Team.from_loaded(LoadedTeam(spec, model_override=ask.model_override))
    delivered = 0
    for _ in range(runs):
        result = team.run_sync(GOAL, files=[TESTS])
        delivered += result.status == "delivered"
        authors = ", ".join(draft.author for draft in result.drafts)
        print(f"{result.status}, {result.usage.tokens} tokens, drafts by {authors}", flush=True)
    print(f"Delivered in {delivered} of {runs} runs")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
