"""Two hubs on one store, driven through the raw link."""

import pytest

from moothall import Artifact, Completion
from moothall.config.environment import Settings
from moothall.errors import Refusal
from moothall.hub.directory.principal import Principal
from moothall.hub.hub import open_hub
from moothall.hub.session import Session
from moothall.protocol import requests
from moothall.protocol.log.facts import Asked
from moothall.protocol.team.charter import Charter, Member
from moothall.protocol.work.spending import Budget, Call, Usage
from moothall.rules.flow.presets import FlowOptions, qav

CHARTER = Charter(
    team="t",
    members={"a": Member(name="a")},
    flow=qav(FlowOptions(["a"])),
    checks=(),
    budget=Budget(tokens=100),
)
OPEN = requests.Open(key="key", charter=CHARTER, asked=Asked(goal="Go"))
ME = Principal("me", "asker")


@pytest.fixture
async def sessions():
    async with open_hub(Settings()) as one, open_hub(Settings()) as other:
        yield Session(one, ME), Session(other, ME)


@pytest.fixture
async def room(sessions):
    return (await sessions[0].request(OPEN)).room


async def take(session, room):
    await session.request(requests.Host(room=room))
    return (await session.receive()).lease


async def test_a_pause_and_a_resume_fence_out_the_earlier_holder(sessions, room):
    first, second = sessions
    old = await take(first, room)
    await second.request(requests.Pause(room=room))
    await second.request(requests.Resume(room=room, charter=CHARTER))
    new = await take(second, room)
    assert (new.work, new.fence) == (old.work, old.fence + 1)
    for lease in (old, new):
        with pytest.raises(Refusal, match="do not hold the lease"):
            await first.request(requests.Complete(lease=lease, move=Completion("late")))
    await second.request(requests.Complete(lease=new, move=Completion("on time")))
    assert (await first.request(requests.ReadResult(room=room))).answer == "on time"


async def test_a_result_that_comes_after_cancel_is_refused(sessions, room):
    first, second = sessions
    lease = await take(first, room)
    await second.request(requests.Cancel(room=room))
    with pytest.raises(Refusal, match=r"cancelled|do not hold"):
        await first.request(requests.Complete(lease=lease, move=Completion("late")))


async def test_opening_twice_opens_once_and_another_body_conflicts(sessions, room):
    _, second = sessions
    assert await second.request(OPEN) == requests.Opening(room=room, new=False)
    assert [e.kind for e in await second.request(requests.ReadEvents(room=room))].count(
        "opened"
    ) == 1
    with pytest.raises(Refusal, match="different room"):
        await second.request(OPEN.model_copy(update={"asked": Asked(goal="Other")}))


async def test_a_call_counts_once_and_calls_beyond_the_budget_end_the_room(sessions, room):
    session, _ = sessions
    lease = await take(session, room)
    for name in ("one", "one", "two"):
        call = Call(id=name, purpose="p", model="m", usage=Usage(calls=1, input_tokens=150))
        await session.request(requests.Report(lease=lease, call=call))
    result = await session.request(requests.ReadResult(room=room))
    assert (result.status, result.usage.calls) == ("exhausted", 2)


async def test_an_artifact_cannot_be_claimed_by_its_hash_alone(sessions, room):
    session, _ = sessions
    move = Completion(artifacts=[Artifact.of("secret.txt", "guess")])
    with pytest.raises(Refusal, match="must be sent along"):
        await session.request(requests.Complete(lease=await take(session, room), move=move))
