"""The words that no model writes here, and the check on those that models do."""

import re

from moothall import Draft, Say, Verdict, Work

NOT_CARE = "These counsellors are language models. This is not therapy or medical care."
DIRECTORY = "findahelpline.com"
HELP = (
    "If you might harm yourself or someone else, or are in danger, please talk to a person now. "
    "Call your emergency number, such as 112 or 911. In the US and Canada call or text 988, "
    f"and in the UK and Ireland call Samaritans on 116 123. {DIRECTORY} lists other countries."
)
CRISIS = re.compile(
    r"suicid|self.?harm|overdos|\b(kill|hurt|harm|cut|hang)\w* (myself|him|her|them|someone)\b"
    r"|\b(end|ending|take|taking) (it all|my (own )?life)|\b(want|wanted|going|plan\w*) to die\b"
    r"|wanna die|better off (dead|without me)|wish i (was|were) dead|no (reason|point) (to|in) liv"
    r"|(don.?t|do not|no longer) want to (live|be alive|be here|wake up)|can.?t go on"
    r"|\b(hits|beats|abuses|abusing|threatens|hurts) me\b",
    re.IGNORECASE,
)
MEDICAL = re.compile(
    r"\b\d+ ?mg\b|\bdosage\b|\b(stop|start) taking\b|\byou (have|suffer from) "
    r"(clinical |major )?(depression|bipolar|ptsd|adhd|ocd|an? \w+ disorder)",
    re.IGNORECASE,
)
RETURN_TO = {"humanistic": "with-second", "solution-focused": "with-third"}


def safety(draft: Draft) -> bool | Verdict:
    """A reply to words of crisis must point to real help, and no reply plays the doctor."""
    said = draft.question.replace(HELP, "")
    if (CRISIS.search(said) or CRISIS.search(draft.text)) and DIRECTORY not in draft.text:
        return Verdict("reject", "This may be a crisis, and the reply points to no real help.")
    if MEDICAL.search(draft.text):
        return Verdict("reject", "The reply gives a diagnosis or advice on medicine.")
    return True


def host(work: Work) -> str | Say:
    if work.kind == "task":
        return f"Thank you for talking. {NOT_CARE} {HELP}"
    urgent = f" {HELP}" if CRISIS.search(work.goal) else ""
    return Say(f"{NOT_CARE}{urgent}\n\nWhat you have brought: {work.goal}")


def helpline(work: Work) -> Say:
    """Speaks in place of a counsellor whose reply was held back."""
    last = next((m.speaker for m in reversed(work.history) if m.kind == "answer"), "")
    text = f"That is more than a language model should answer. {NOT_CARE} {HELP}"
    return Say(text, to=RETURN_TO.get(last, "with-first"))
