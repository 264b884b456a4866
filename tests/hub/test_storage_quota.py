"""Each owner has a quota of storage. Here it is 100 kB."""

import asyncio
import os

import pytest
from support.owners import Owner, serving

from moothall import Artifact, Completion
from moothall.errors import Refusal
from moothall.hub.directory import directory
from moothall.protocol import requests
from moothall.protocol.log.facts import Given
from moothall.protocol.log.studies import Item, Plan
from moothall.studies import requests as study_requests

FULL = r"storage_mb=0\.1\..*moothall erase"


@pytest.fixture
async def hub(sql):
    async with serving(storage_mb=0.1) as [hub]:
        yield hub


@pytest.fixture
async def bob(hub):
    bob = Owner(hub, "bob")
    await bob.join("a", capacity=10)
    return bob


def file_of(size):
    file = Artifact.of("f.bin", os.urandom(size))
    return {"inputs": (Given(name="f", artifact=file),), "blobs": (file.content,)}


async def until_refused(step):
    """How many steps went through."""
    done = []

    async def go_on():
        for number in range(300):
            done.append(await step(number))

    with pytest.raises(Refusal, match=FULL):
        await go_on()
    return len(done)


async def test_a_full_owner_is_refused_alone_and_erasing_frees_their_storage(hub, bob, sql):
    ann = Owner(hub, "ann")
    admin = Owner(hub, "root", "admin")
    room = await ann.open("a", **file_of(60_000))
    before = await asyncio.to_thread(sql, "SELECT count(*) FROM events")
    with pytest.raises(Refusal, match=FULL):
        await ann.open("a", **file_of(60_000))
    assert await asyncio.to_thread(sql, "SELECT count(*) FROM events") == before
    await Owner(hub, "cy").open("a", **file_of(60_000))

    await ann.request(requests.Cancel(room=room))
    await admin.request(requests.Erase(room=room))
    anns = "SELECT DISTINCT bytes FROM storage WHERE owner = 'ann'"
    assert [tuple(row) for row in await asyncio.to_thread(sql, anns)] == [(0,)]
    await ann.open("a", **file_of(90_000))


async def test_a_burst_does_not_pass_the_quota_together(hub, bob):
    rooms = [Owner(hub, "ann").open("a", **file_of(40_000)) for _ in range(10)]
    outcomes = await asyncio.gather(*rooms, return_exceptions=True)
    assert 1 <= sum(isinstance(outcome, str) for outcome in outcomes) <= 2


async def test_replicas_keep_one_account(hub, bob):
    async with serving(storage_mb=0.1) as [other]:
        turns = [Owner(hub, "ann"), Owner(other, "ann")]
        assert await until_refused(lambda n: turns[n % 2].open("a", **file_of(20_000))) == 4


async def test_an_open_room_may_finish_a_little_past_the_quota(hub, bob):
    ann = Owner(hub, "ann")
    room = await ann.open("a", **file_of(92_000))
    await bob.complete(await bob.take(), Completion("x" * 5000))
    assert (await ann.result(room)).status == "delivered"
    with pytest.raises(Refusal, match=FULL):
        await ann.open("a")


async def test_further_past_it_the_room_ends_and_resumes_once_there_is_space(hub, bob):
    ann = Owner(hub, "ann")
    admin = Owner(hub, "root", "admin")
    old = await ann.open("a", **file_of(85_000))
    await bob.complete(await bob.take())
    room = await ann.open("a")
    answer = Completion("x" * 20_000)
    with pytest.raises(Refusal, match=FULL):
        await bob.complete(await bob.take(), answer)
    result = await ann.result(room)
    assert (result.status, result.limit) == ("exhausted", "storage")
    assert "moothall erase" in result.reason

    await admin.request(requests.Erase(room=old))
    await ann.request(requests.Resume(room=room))
    await bob.complete(await bob.take(), answer)
    assert (await ann.result(room)).answer == answer.text


async def test_another_owners_agent_fills_at_most_half_and_pays_nothing(hub, bob):
    ann = Owner(hub, "ann")
    room = await ann.open("a")
    lease = (await bob.take()).lease

    def think(number):
        return bob.request(requests.Think(lease=lease, key=str(number), text="x" * 9000))

    assert await until_refused(think) == 5
    assert "bob may fill no more than half" in (await ann.result(room)).reason
    await ann.open("a", **file_of(40_000))
    await bob.open("a", **file_of(90_000))


@pytest.mark.parametrize("scope", ["room", "team"])
async def test_shared_state_counts_until_the_room_that_wrote_it_is_erased(hub, scope):
    ann = Owner(hub, "ann")
    await ann.join("a")
    room = await ann.open("a")
    lease = (await ann.take()).lease

    def write(number):
        fields = {"nonce": str(number), "key": "k", "value": "x" * 20_000}
        return ann.request(requests.WriteState(lease=lease, scope=scope, **fields))

    assert await until_refused(write) == 5
    await ann.request(requests.Cancel(room=room))
    await Owner(hub, "root", "admin").request(requests.Erase(room=room))
    await ann.open("a", **file_of(90_000))


async def test_child_rooms_count_for_the_asker_at_the_top(hub, bob):
    await Owner(hub, "cy").join("c")
    ann = Owner(hub, "ann")
    room = await ann.open("a", **file_of(60_000))
    await bob.open("c", "A part", parent=(await bob.take()).lease, **file_of(30_000))
    with pytest.raises(Refusal, match="ann has no storage left"):
        await ann.open("a", **file_of(20_000))
    await ann.request(requests.Cancel(room=room))
    await Owner(hub, "root", "admin").request(requests.Erase(room=room))
    await ann.open("a", **file_of(90_000))


async def test_cards_guidance_studies_labels_and_alerts_all_count(hub, bob):
    ann = Owner(hub, "ann", "asker")
    words = "x" * 9000
    answered = await ann.open("a")
    await bob.complete(await bob.take())
    cy = Owner(hub, "cy")
    running = await cy.open("a")
    plan = Plan(title="t", sides=("one",), rubric=("good",), items=(Item(room=answered),))
    study = (await ann.request(study_requests.OpenStudy(key="k", plan=plan))).study
    auditor = Owner(hub, "audrey", "auditor")
    rater = Owner(hub, "root", "admin")

    await until_refused(lambda n: bob.join("b", description=f"{words}{n}"))
    await bob.join("a", capacity=10)  # a card that has not changed takes no space
    await until_refused(lambda n: cy.request(requests.Guide(room=running, text=f"{words}{n}")))
    await until_refused(lambda n: ann.request(study_requests.OpenStudy(key=str(n), plan=plan)))
    await until_refused(
        lambda n: rater.request(
            study_requests.Label(study=study, item=0, marks=(1,), model=f"m{n}")
        )
    )
    await until_refused(
        lambda n: auditor.request(requests.Alert(room=answered, seq=1, rule=f"r{n}", text=words))
    )


async def test_redacted_originals_count_even_if_their_request_is_refused(hub, bob):
    ann = Owner(hub, "ann")
    admin = Owner(hub, "root", "admin")

    def addresses(batch, count=100):
        return " ".join(f"p{batch}x{number}@example.org" for number in range(count))

    for _ in range(3):  # a room that does not open leaves no charge
        with pytest.raises(Refusal, match=FULL):
            await ann.open("a", addresses(0, 450), redact=("email",))
    room = await ann.open("a", addresses(0), redact=("email",))

    async def guide_nobody(batch):
        try:
            await ann.request(requests.Guide(room=room, text=addresses(batch + 1), to="nobody"))
        except Refusal as refusal:
            if refusal.code == "limit":
                raise

    assert 2 <= await until_refused(guide_nobody) <= 4
    await admin.request(requests.Pause(room=room, reason=addresses(99)))
    await ann.request(requests.Cancel(room=room))
    await admin.request(requests.Erase(room=room))
    await ann.open("a", **file_of(90_000))


async def test_a_store_that_is_far_over_still_reads_stops_and_signs_in(sql):
    async with serving() as [roomy]:
        await Owner(roomy, "bob").join("a")
        rooms = [await Owner(roomy, "ann").open("a", **file_of(200_000)) for _ in range(2)]
    async with serving(storage_mb=0.1) as [hub]:
        ann = Owner(hub, "ann", "admin")
        assert await ann.request(requests.Export(room=rooms[0]))
        assert (await ann.request(requests.IssueTicket())).secret
        await ann.request(requests.Cancel(room=rooms[0]))
        await ann.request(requests.Pause(room=rooms[1]))
        await ann.request(requests.Quarantine(handle="a"))
        assert await ann.request(requests.Stop()) == {}
        assert [(await ann.result(room)).status for room in rooms] == ["cancelled", "waiting"]


async def test_sign_ins_have_a_bound_of_their_own(monkeypatch, skip_hours):
    monkeypatch.setattr(directory, "_MAX_SIGN_INS", 3)
    async with serving() as [hub]:
        for name in ("ann", "ann", "ann", "bob"):
            await Owner(hub, name).request(requests.IssueTicket())
        with pytest.raises(Refusal, match="3 tickets and sign-ins"):
            await Owner(hub, "ann").request(requests.IssueTicket())
        skip_hours(13)
        await Owner(hub, "ann").request(requests.IssueTicket())


async def test_whoever_uses_the_store_directly_has_no_quota(hub, bob):
    await Owner(hub, "local", "admin").open("a", **file_of(200_000))
