"""A conversation that outgrows the window is summarised."""

import itertools
import re

from support.teams import doing

from moothall import Agent, Say, Team
from moothall.testing import ScriptedModel

GOAL = "Plan the regatta"


def test_a_long_talk_is_summarised_without_losing_a_turn():
    def chatter(work):
        turn = len(work.history)
        return Say(f"Turn {turn}. {'The code is 4711.' * (turn == 1)} {'Blah. ' * 50}")

    def reply(prompt):
        if "Write the notes anew" in prompt:
            return " ".join(dict.fromkeys(["Notes.", *re.findall(r"code is \d+", prompt)]))
        if "Turn 59." in prompt:
            return {"move": "conclude", "text": re.search(r"code is (\d+)", prompt)[1]}
        return {"move": "say", "text": "Go on."}

    model = ScriptedModel(itertools.repeat(reply))
    agent = Agent("a", model={"name": "m", "backend": model, "context": 2000})
    options = {"checks": [], "stall": 0, "budget": {"turns": 100, "tokens": 10**6}}
    team = Team("t", [doing(chatter, "b"), agent], flow="round_robin", **options)
    assert team.run_sync(GOAL).answer == "4711"

    summaries = [prompt for prompt in model.prompts if "Write the notes anew" in prompt]
    assert all(GOAL in prompt and "characters cut" not in prompt for prompt in model.prompts)
    assert "Turn 1." not in model.prompts[-1]
    turns = re.findall(r"Turn (\d+)\.", " ".join([*summaries, model.prompts[-1]]))
    assert turns == [str(turn) for turn in range(1, 60, 2)], "each is summarised once, or shown"
