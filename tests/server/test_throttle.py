"""Wrong tokens and tickets are throttled, and valid ones are not."""

import asyncio

import httpx2
import pytest
from support.owners import serving
from websockets import InvalidStatus
from websockets.asyncio.client import connect

from moothall import Team
from moothall.errors import Refusal
from moothall.hub.directory.principal import LOCAL_ADMIN


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


async def test_past_the_allowance_every_route_throttles_and_lets_valid_tokens_in(start_hub):
    hub = start_hub(wrong_tokens=0.001)  # which allows one
    ticket, spent = (hub.http().post("/tickets").json()["secret"] for _ in range(2))
    revoked = hub.token("gone")
    hub.revoke("gone")
    link = f"ws{hub.url[4:]}/api/v1/link"

    async def dial(token):
        with pytest.raises(InvalidStatus) as refusal:
            await connect(link, additional_headers=bearer(token), proxy=None)
        return refusal.value.response

    async with httpx2.AsyncClient(base_url=hub.url, timeout=60) as http:
        assert (await http.post("/api/v1/session", headers=bearer(spent))).status_code == 201
        assert (await http.get("/api/v1/rooms")).status_code == 401
        paths = ("/api/v1/rooms", "/api/v1/session", "/v1/chat/completions", "/mcp", "/a2a/a", "/x")
        tries = [(path, token) for path in paths for token in ("mh_wrong", revoked, spent)]
        tries.append(("/api/v1/rooms", ticket))
        knocks = [
            http.post(path, headers={**bearer(token), "X-Forwarded-For": f"192.0.2.{number}"})
            for number, (path, token) in enumerate(tries)
        ]
        answers = await asyncio.gather(*knocks, dial("mh_wrong"))
        assert {(a.status_code, a.headers["WWW-Authenticate"]) for a in answers} == {
            (429, "Bearer")
        }
        assert "wrong_tokens=0.001" in answers[0].text
        assert "moothall token create" in answers[0].text

        brand_new = bearer(hub.token("cy"))
        assert (await http.get("/api/v1/rooms", headers=brand_new)).status_code == 200
        assert (await http.post("/api/v1/session", headers=bearer(ticket))).status_code == 201
    async with connect(link, additional_headers=brand_new, proxy=None) as socket:
        assert "welcome" in await socket.recv()

    with pytest.raises(Refusal, match="refused the token"):
        await Team("t", [{"hub": "a"}], checks=[]).run("Go", hub=hub.url, token=revoked)


async def test_guesses_share_a_read_of_the_store_which_finds_a_token_just_issued(sql, monkeypatch):
    async with serving(2) as (one, other):
        reads = []
        read = one.logs.read

        async def counted(*arguments):
            reads.append(arguments)
            return await read(*arguments)

        monkeypatch.setattr(one.logs, "read", counted)
        token = (await other.directory.issue(LOCAL_ADMIN, "ann", "asker", None)).secret
        tries = map(one.directory.authenticate, [token, *(f"mh_{n}" for n in range(500))])
        ann, *others = await asyncio.gather(*tries, return_exceptions=True)
    assert ann.name == "ann"
    assert {refusal.code for refusal in others} == {"unauthorized"}
    assert len(reads) <= 3  # the hub's own following of the log may add one
