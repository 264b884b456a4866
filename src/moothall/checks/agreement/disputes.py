"""Find the input on which programs part ways, to show to the author or to put to the asker."""

import ast
from collections.abc import Sequence

from moothall.checks.agreement.behaviour import Behaviour, Inputs
from moothall.checks.agreement.observer import Outcome, outcome_of
from moothall.runtime.work import Work

_REFUSAL = Outcome("refusal", shown="an error")


def find_disputed(inputs: Inputs, draft: Behaviour, rivals: Sequence[Behaviour]) -> str | None:
    """Return the plainest input on which the draft differs from most of its rivals."""
    differences = [list(inputs.differences(draft, rival)) for rival in rivals]

    def plainness(call: str) -> tuple[int, bool, int]:
        return sum(call in each for each in differences), call in inputs.written, -len(call)

    return max((call for each in differences for call in each), key=plainness, default=None)


def describe(call: str, outcome: Outcome) -> str:
    if outcome.kind == "unknown":
        return f"{call} gives something random or opaque"
    verb = "gives" if outcome.kind == "value" else "fails with"
    return f"{call} {verb} {outcome.shown}"


def ask_asker(work: Work, call: str, draft: Behaviour, rivals: Sequence[Behaviour]) -> Outcome:
    """Return what the asker says that the input must give. The work waits here for the reply."""
    ours = draft[call]
    theirs = next(each[call] for each in rivals if call in each and not obeys(each, call, ours))
    question = (
        f"The request can be read in two ways. In some solutions, {describe(call, ours)}. In "
        f"others, {describe('it', theirs)}. What should it give? Reply with the value, or `error`."
    )
    reply = work.context.ask(question, call).strip().strip("`")
    for known in (ours, theirs):
        if reply == known.shown:
            return known
    if reply.casefold() == "error":
        return _REFUSAL
    try:
        return outcome_of(ast.literal_eval(reply))
    except (ValueError, SyntaxError, TypeError):
        return outcome_of(reply)  # a text without its quotation marks


def obeys(behaviour: Behaviour, call: str, wanted: Outcome) -> bool:
    """Whether the program gives what the asker wants. Any error will do for another."""
    if call not in behaviour:
        return False
    given = behaviour[call]
    return given.digest == wanted.digest if wanted.kind == "value" else given.kind != "value"
