"""Reasoning is removed from a reply, and talk about its marks is kept."""

import pytest

from moothall import Agent, Team, checks
from moothall.models.replies.reasoning import AnswerStream, strip_reasoning
from moothall.testing import ScriptedModel

OPENED = [
    "<think>Maybe yes.</think>no",
    "\n<THINK>\nMaybe yes.\n</THINK>\n\nno",
    "<thinking>Maybe yes.</thinking>\nno",
    "<reasoning>Maybe yes.</reasoning>no",
    "<thought>Maybe yes.</thought> no",
    "<thoughts>Maybe yes.</thoughts>no",
    "<think>Maybe.</think><think>Or yes.</think>no",
    "[THINK]Maybe yes.[/THINK]no",
    "◁think▷Maybe yes.◁/think▷no",
    "<seed:think>Maybe yes.</seed:think>no",
    "<|channel>thought\nMaybe yes.\n<channel|>no",
    "<|channel|>analysis<|message|>Yes?<|end|><|start|>assistant<|channel|>final<|message|>no",
]


UNOPENED = [
    "Maybe yes. Hmm.\n</think>\n\nno",
    "Maybe yes.</think>no",
    "Maybe yes</think>no",
    "Maybe yes. </think> no",
    "Maybe yes </think>\n\nno",
    "I'll say yes, or I won't.</think>no",
    'The user said "yes".</think>no',
    "也许是。</think>no",
    "Maybe yes.\n</think>\nOr not.\n</think>\nno",
    "Try:\n```python\nyes = 1\n</think>\nno",
    "Maybe yes.[/THINK]no",
    "Plan:\n    *   Maybe yes.<channel|>no",
    "Maybe yes.\n</reasoning>\nno",
    "Maybe yes.\n<channel|>no",
    "no\n<think>\nOr maybe yes",
    "no\n<think>Or maybe yes.</think>",
    "<think>I must not write `</think>` yet. Yes.</think>no",
    "analysisMaybe yes.assistantfinalno",
    "Thinking...\nMaybe yes.\n...done thinking.\n\nno",
    '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Yes?\n</details>\nno',
    "Maybe yes.<|end|><|start|>assistant<|channel|>final<|message|>no<|return|>",
    "Yes?<|close|>think<|sep|><|open|>response<|sep|>no<|close|>response<|sep|>",
    "<|START_THINKING|>Yes?<|END_THINKING|><|START_RESPONSE|>no<|END_RESPONSE|>",
]


ONLY_TALK = [
    "R1 ends its reasoning with </think> and then answers.",
    "The closing tag is </think>",
    "It ends with </think>. Then comes the answer.",
    "It writes <think>its reasoning</think> before the answer.",
    "It wraps that in <think>...</think>.\nThe rest is the answer.",
    "Split on `</think>`\nand keep the rest.",
    "Strip both. </think> is the closing one.",
    "The tags:\n- <think>\n- </think>\n- [THINK]\nThat is all.",
    "Like this:\n```\n<think>\nHmm.\n</think>\nHello\n```\nSee?",
    'def answer(text):\n    return text.split("</think>")[-1]',
    "END = '</think>'\nSTART = r'<think>'",
    'SAMPLE = """\nHmm.\n</think>\nHello\n"""',
    '{"reason": "It says: Hmm.\\n</think>\\nno", "outcome": "reject"}',
    "<review>\n<reasoning>Sound.</reasoning>\n<score>4</score>\n</review>",
    "The answer follows <|channel|>final<|message|> in Harmony.",
    "def answer(text):\n    end = text.find(END)  # up to </think>\n    return text[end:]",
    "Like this:\n\n    <think>\n    Hmm.\n    </think>\n\nSee?",
    "<details><summary>More</summary>Yes.</details>\nThinking...\nNo.",
    "analysis of variance is the method",
]


@pytest.mark.parametrize("reply", OPENED + UNOPENED)
def test_only_the_answer_is_left(reply):
    assert strip_reasoning(reply) == "no"


@pytest.mark.parametrize("reply", ONLY_TALK)
def test_an_answer_that_only_talks_of_a_mark_stays_whole(reply):
    assert strip_reasoning(reply) == reply


@pytest.mark.parametrize("reply", OPENED)
def test_a_stream_shows_no_reasoning_however_it_is_split(reply):
    stream = AnswerStream()
    assert "".join(map(stream.feed, reply)).strip() == "no"


def test_an_open_fence_in_the_reasoning_does_not_hide_its_end():
    code = "```python\nright = 1\n```"
    assert strip_reasoning(f"Try\n```python\nwrong = 1\n</think>\n{code}") == code


def test_an_element_that_the_request_asks_for_is_kept():
    reply = "<reasoning>It is even.</reasoning><verdict>no</verdict>"
    team = Team("t", [Agent("a")], model=ScriptedModel([reply]), checks=[])
    assert team.run_sync("Is 4 prime? Use <reasoning> and <verdict>.").answer == reply


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@pytest.mark.parametrize("tools", [[], [add]])
def test_checks_see_the_answer_alone(provider, tools):
    provider.will("Maybe yes.\n</think>\n\nno")
    author = Agent("a", tools=tools)
    team = Team("t", [author], model=provider.model(), checks=[checks.Contains("yes")], attempts=1)
    result = team.run_sync("Agree")
    assert (result.status, result.drafts[0].text) == ("rejected", "no")


def test_a_verdict_that_was_only_considered_does_not_count():
    verdict = '{{"reason": "So.", "outcome": "{}"}}'.format
    assert strip_reasoning(f"Say {verdict('pass')}?</think>{verdict('reject')}") == verdict(
        "reject"
    )
