"""What the hub does for browsers, and against other sites' pages."""

import httpx2
import pytest
from support.commands import moothall
from websockets import InvalidStatus
from websockets.sync.client import connect


def bearing(hub, secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return httpx2.Client(base_url=f"{hub.url}/api/v1", headers=headers)


def test_other_sites_and_other_names_are_refused(serve):
    hub = serve("--server-name", "Hub.example")
    for headers, status in [
        ({"Host": "evil.example"}, 403),
        ({"Host": "evil.example", "Origin": "http://evil.example"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": hub.url}, 200),
        ({"Host": f"localhost:{hub.port}"}, 200),
        ({"Host": "hub.example"}, 200),
        ({"Origin": "https://hub.example"}, 200),
    ]:
        for url in (f"{hub.url}/", "/rooms"):
            assert hub.http().get(url, headers=headers).status_code == status, headers
    headers = {"Authorization": f"Bearer {hub.token('ann')}", "Origin": "http://evil.example"}
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{hub.url[4:]}/api/v1/link", additional_headers=headers, proxy=None)


def test_the_console_may_load_nothing_from_elsewhere(start_hub):
    hub = start_hub()
    policy = httpx2.get(hub.url).headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_a_link_is_good_for_one_sign_in_which_never_outlasts_its_token(start_hub):
    hub = start_hub()
    hub.token("ann", "asker", seconds=600)
    link = bearing(hub, hub.http().post("/tickets").json()["secret"])
    assert link.get("/rooms").status_code == 401
    session = link.post("/session").json()
    assert link.post("/session").status_code == 401

    listed = hub.http("root", "admin").get("/tokens").json()
    assert [token["name"] for token in listed] == ["admin", "ann", "root"]
    assert session["expires"] == listed[1]["expires"]
    browser = bearing(hub, session["secret"])
    assert browser.get("/hub").json()["role"] == "asker"
    assert [browser.delete("/session").status_code for _ in "12"] == [204, 401]
    assert [hub.http().delete("/session").status_code, hub.http().get("/hub").status_code] == [
        *(422, 200)
    ]


def test_console_serves_the_local_data_or_opens_the_hub_that_does(spawn):
    first = spawn(
        "console", "--no-open", "--model", "openai:gpt-6-luna", env={"OPENAI_API_KEY": "k"}
    )
    links = [first.stdout.readline().strip(), moothall("console", "--no-open").stdout.strip()]
    (url, _), (same, secret) = (link.split("/#/enter/") for link in links)
    signed = httpx2.post(f"{url}/api/v1/session", headers={"Authorization": f"Bearer {secret}"})
    assert (same, signed.json()["role"]) == (url, "admin")
    token = {"Authorization": f"Bearer {signed.json()['secret']}"}
    [lead] = httpx2.get(f"{url}/api/v1/teams", headers=token).json()
    assert {"coder", "writer"} <= lead["charter"]["members"].keys()
    assert lead["charter"]["recruits"] > 0
    assert "running already" in moothall("console", "--team", "code").stderr
