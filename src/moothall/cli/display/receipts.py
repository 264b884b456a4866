"""Say in plain lines what a receipt vouches for."""

from collections.abc import Iterator, Sequence

from moothall.protocol.log.receipts import Receipt

_TESTS_SHOWN = 10


def describe_receipt(receipt: Receipt) -> Iterator[str]:
    """Yield what the answer passed, what its change did to the tests, and what went unseen."""
    for verdict in receipt.passes:
        details = (
            verdict.kind,
            f"built-in {verdict.stock}" if verdict.stock else None,
            verdict.model,
            "same model as the author" if verdict.same_model else None,
            f"sandbox {verdict.sandbox}" if verdict.sandbox else None,
            verdict.independence,
            None if verdict.score is None else f"score {verdict.score:g}",
        )
        yield f"The answer passed {verdict.check} ({', '.join(filter(None, details))})."
    yield from (f"{each.check} abstained." for each in receipt.verdicts if each.abstained)
    if certificate := receipt.certificate:
        yield f"Certified, on the labels of {certificate.labelled_by}: {certificate}."
    yield from describe_test_runs(receipt)
    for note in receipt.all_unseen:
        yield f"Not seen by {note}."


def describe_test_runs(receipt: Receipt) -> Iterator[str]:
    """Yield the commands that ran on a change, with the tests that it mended and those it left."""
    for run in filter(None, (verdict.ran for verdict in receipt.verdicts)):
        yield f"Ran: {run.command}"
        if run.fixed:
            yield f"From failing to passing: {_list(run.fixed)}"
        if run.still_failing:
            yield f"Failing before, and still: {_list(run.still_failing)}"
    if receipt.workspace and receipt.workspace.tests_may_change:
        yield "The author was allowed to change the tests."


def _list(tests: Sequence[str]) -> str:
    more = ", and more in the receipt" if len(tests) > _TESTS_SHOWN else ""
    return ", ".join(tests[:_TESTS_SHOWN]) + more
