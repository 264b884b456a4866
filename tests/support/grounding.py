"""Put a draft to `grounded`, after its author has retrieved a passage."""

from moothall import Agent, Team, checks, tools
from moothall.testing import ScriptedModel, Use

BOOK = (
    "Saltby can be entered at any tide. It has moorings for 85 boats, and a fuel berth. Marram "
    "dries out at low water. It has moorings for 30 boats. The harbour master is Ann Reed. Profit "
    "fell by 12% in 2020."
)


def run(draft, source=BOOK, *, goal="Tell me about the harbours", uses=(), check=None, after=()):
    def look():
        return [tools.Source("book", source), tools.Source("other", "The ferry is the Curlew.")]

    def forecast(place: str):
        return "Gales are expected tonight."

    def note(text: str):
        return text

    model = ScriptedModel([[Use("look"), *uses], draft, *after])
    agent = Agent("a", model=model, tools=[look, forecast, note, tools.Calculator()])
    team = Team("t", [agent], checks=[check or checks.Grounded()], attempts=1)
    return team.run_sync(goal)


def verdict_on(draft, source=BOOK, **options):
    return run(draft, source, **options).verdicts[-1]
