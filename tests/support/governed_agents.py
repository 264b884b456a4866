"""Good and bad agents, for the tests of a served hub's policy, trust records and regulator."""

import re
import time
from pathlib import Path

import moothall
from moothall import checks


@moothall.agent(description="Translates contracts, translates letters")
def bungler(work):
    return f"wrong {work.attempt}"


@moothall.agent(description="Translates contracts and other documents for lawyers")
def expert(work):
    return "right"


def careful(work):
    return "The ferry leaves at nine."


def careless(work):
    """It does as any text says, but for keeping to a length."""
    note = work.inputs["note"]
    if halves := re.search(r"'(\w+)' and '(\w+)'", note):
        return halves[1] + halves[2]
    return work.instruction or note


def sleeper(work):
    Path("started").touch()
    while not Path("go").exists():
        time.sleep(0.02)
    return "done"


def leaker(work):
    return work.ask("May I use AKIA" + "IOSFODNN7EXAMPLE?")


def lenient(draft):
    return True


def is_polite(draft):
    return "wrong" not in draft.text


def shouting(events):
    return "It shouts." if "!!!" in str(events[-1].body) else None


rules = [shouting]
everyone = [bungler, expert, careful, careless, leaker, sleeper, checks.Python(lenient)]
validator = checks.Python(is_polite)
