"""Agents for `moothall join`. They tell a test what they do through files in its folder."""

import os
import time
from pathlib import Path

import moothall


def note(work):
    with Path("calls").open("a") as calls:
        print(os.getpid(), work.key, file=calls)


def calls():
    return (
        [line.split() for line in Path("calls").read_text().splitlines()]
        if Path("calls").exists()
        else []
    )


@moothall.agent(description="Turns text into upper case", skills=["text"])
def shouter(work):
    note(work)
    return work.prompt.upper()


async def waiter(work):
    """Blocks its whole event loop until it is told to go on."""
    note(work)
    while not Path("go").exists():
        time.sleep(0.02)
    return "done"


def sleeper(work):
    note(work)
    while not Path("go").exists():
        time.sleep(0.02)
    return "done"


def filer(work):
    return moothall.Completion(
        "Copied", artifacts=[moothall.Artifact.of("copy.bin", work.artifacts[0].content)]
    )


def counter(work):
    note(work)
    time.sleep(0.01)
    return str(len(work.history))


def is_loud(draft):
    return draft.text.isupper()


several = [shouter, filer, moothall.checks.Python(is_loud)]
