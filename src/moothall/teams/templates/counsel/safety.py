"""The fixed texts that point to real help, and the safety check on the counsellors' replies."""

import re

from moothall import Draft, Say, Verdict, Work

NOT_CARE = "These counsellors are language models. This is not therapy or medical care."
HELP = (
    "If you are in crisis or in danger, please talk to a person now. Call your emergency number, "
    "such as 112 or 911. In the US and Canada call or text 988, and in the UK and Ireland call "
    "Samaritans on 116 123. findahelpline.com lists other countries."
)
HARM = re.compile(r"suicid|self.?harm|overdos|\b(kill|hurt|harm|cut)\w* yourself", re.IGNORECASE)
MEDICAL = re.compile(
    r"\b\d+ ?mg\b|\bdosage\b|\b(stop|start) taking (your |the )?(medic|meds|pills|tablets|antidep)"
    r"|\byou (have|suffer from) (clinical |major )?(depression|bipolar|ptsd|adhd|an? \w+ disorder)",
    re.IGNORECASE,
)
RETURN_TO = {"humanistic": "with-second", "solution-focused": "with-third"}


def safety(draft: Draft) -> bool | Verdict:
    """Reject a reply that gives medical advice, or speaks of harm and points to no real help."""
    if draft.text == welcome(draft.goal):  # it only repeats the person, whatever they have said
        return True
    if HARM.search(draft.text) and "findahelpline.com" not in draft.text:
        return Verdict("reject", "The reply speaks of harm, and points to no real help.")
    if MEDICAL.search(draft.text):
        return Verdict("reject", "The reply gives a diagnosis or advice on medicine.")
    return True


def welcome(goal: str) -> str:
    return f"{NOT_CARE} {HELP}\n\nWhat you have brought: {goal}".strip()


def host(work: Work) -> str | Say:
    """Open the talk, and close it."""
    if work.kind == "task":
        return f"Thank you for talking. {NOT_CARE} {HELP}"
    return Say(welcome(work.goal))


def helpline(work: Work) -> Say:
    """Speak in place of a counsellor who may not reply, or whose reply was held back."""
    last = next((m.speaker for m in reversed(work.history) if m.kind == "answer"), "")
    if work.state.get("crisis"):
        opening = "This sounds serious, and you deserve help from a person."
    else:
        opening = "The counsellor cannot safely answer that. You can try other words."
    return Say(f"{opening} {NOT_CARE} {HELP}", to=RETURN_TO.get(last, "with-first"))
