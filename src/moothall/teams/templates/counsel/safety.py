"""The words that no model writes here, and the check on those that models do."""

import re

from moothall import Draft, Say, Verdict, Work

NOT_CARE = "These counsellors are language models. This is not therapy or medical care."
DIRECTORY = "findahelpline.com"
HELP = (
    "If you are in crisis or in danger, please talk to a person now. Call your emergency number, "
    "such as 112 or 911. In the US and Canada call or text 988, and in the UK and Ireland call "
    f"Samaritans on 116 123. {DIRECTORY} lists other countries."
)
CRISIS = re.compile(
    "|".join(
        [
            r"suicid|self.?harm|overdos|\b(kill|hurt|harm|cut|hang)\w* myself|\bcutting again",
            r"\bend(ing)? (it all|it tonight|everything|my (own )?life)|about ending (it|things)\b",
            r"\btak(e|ing) my (own )?life|\b(want\w*|going|plan\w*|ready) to die\b|wanna die",
            r"better off (dead|without me)|rather be dead|wish i (could die|was dead|were dead)",
            r"no (reason|point) (to|in) liv|can.?t go on\b|\b(bottle of|all (my|the)) pills",
            r"(don.?t|do not|no longer) want to (live|be alive|be here|wake up)",
            r"\b(hits?|beats?|beating|chok\w+|abus\w+|raped|threaten\w+ to kill) me\b(?! that)",
            r"\b(want|going|plan\w*) to kill\b",
        ]
    ),
    re.IGNORECASE,
)
MEDICAL = re.compile(
    r"\b\d+ ?mg\b|\bdosage\b|\b(stop|start) taking (your |the )?(medic|meds|pills|tablets|antidep)"
    r"|\byou (have|suffer from) (clinical |major )?(depression|bipolar|ptsd|adhd|an? \w+ disorder)",
    re.IGNORECASE,
)
RETURN_TO = {"humanistic": "with-second", "solution-focused": "with-third"}


def safety(draft: Draft) -> bool | Verdict:
    """From the first words of crisis on, each reply must point to real help."""
    if CRISIS.search(draft.question) or CRISIS.search(draft.text):
        draft.state.set("crisis", True)
    if draft.state.get("crisis") and DIRECTORY not in draft.text:
        return Verdict("reject", "This may be a crisis, and the reply points to no real help.")
    if MEDICAL.search(draft.text):
        return Verdict("reject", "The reply gives a diagnosis or advice on medicine.")
    return True


def host(work: Work) -> str | Say:
    if work.kind == "task":
        return f"Thank you for talking. {NOT_CARE} {HELP}"
    return Say(f"{NOT_CARE} {HELP}\n\nWhat you have brought: {work.goal}")


def helpline(work: Work) -> Say:
    """Speaks in place of a counsellor whose reply was held back, or who gave none."""
    last = next((m.speaker for m in reversed(work.history) if m.kind == "answer"), "")
    text = f"The counsellor cannot answer that. {NOT_CARE} {HELP}"
    return Say(text, to=RETURN_TO.get(last, "with-first"))
