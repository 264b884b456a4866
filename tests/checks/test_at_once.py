"""Checks of one rank run at once, and their verdicts count as if they had run in order."""

import asyncio
import itertools

import pytest
from support.teams import saying

from moothall import Team, Verdict, checks


def ending_in_order(outcomes, order):
    """Return checks that all wait for each other to start, and then end in this order."""
    started = set()
    ended = []

    def make(number):
        async def check(draft):
            started.add(number)
            while len(started) < len(outcomes) or set(order[: order.index(number)]) - set(ended):
                await asyncio.sleep(0.005)
            await asyncio.sleep(0.02)
            ended.append(number)
            return give(outcomes[number], number)

        return checks.Python(check, name=f"c{number}")

    return list(map(make, range(len(outcomes))))


def give(outcome, number):
    if outcome == "crash":
        raise RuntimeError("It broke")
    if outcome == "abstain":
        return Verdict("inconclusive", abstains=True)
    return Verdict(outcome, f"Says {number}")


async def run(gate):
    team = Team("t", [saying("x")], checks=gate, attempts=1, budget={"seconds": 60})
    result = await team.run("Go")
    return result, [(verdict.check, verdict.outcome) for verdict in result.verdicts]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize(
    ("outcomes", "status", "counted"),
    [
        (["pass", "pass", "pass"], "delivered", ["pass", "pass", "pass"]),
        (["pass", "reject", "reject"], "rejected", ["pass", "reject"]),
        (["reject", "crash", "pass"], "rejected", ["reject"]),
        (["pass", "abstain", "pass"], "delivered", ["pass", "inconclusive", "pass"]),
        (["abstain", "pass", "reject"], "inconclusive", ["inconclusive"] * 3),
    ],
)
async def test_the_order_of_their_ends_changes_nothing(outcomes, status, counted, order):
    result, verdicts = await run(ending_in_order(outcomes, order))
    assert (result.status, [outcome for _, outcome in verdicts]) == (status, counted)
    assert verdicts == sorted(verdicts, key=lambda verdict: verdict[0])
    if result.receipt:
        assert [verdict.check for verdict in result.receipt.verdicts] == ["c0", "c1", "c2"]


async def test_a_rejection_stops_the_checks_after_it_and_spares_the_hidden_ones():
    ran = []

    async def endless(draft):
        await asyncio.Future()

    gate = [
        checks.Contains("y"),
        checks.Python(endless),
        checks.Python(lambda draft: ran.append("hidden"), name="secret", hidden=True),
    ]
    result, verdicts = await run(gate)
    assert (result.status, verdicts, ran) == ("rejected", [("contains", "reject")], [])
