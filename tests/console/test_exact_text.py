"""The console shows, copies and downloads the very text that was signed."""

import json
import zipfile

from playwright.sync_api import expect
from support.commands import moothall, write

LOOKS_LIKE_MARKDOWN = r"""1969.
2*3*4 __init__ C:\Users\_me\*.txt &amp;

- 3 degrees
> 100

[note]: https://example.org "Do not"
```python
x  =  1
```
    the end"""
ECHO = 'agents: {echo: {python: "STAGED:echo"}}\nchecks: [{max_words: 99}]\n'


def test_no_character_of_a_goal_or_an_answer_is_lost(hub, join_team, page, sign_in, asker):
    join_team(hub, "echo", ECHO)
    body = {"team": "echo", "goal": LOOKS_LIKE_MARKDOWN}
    room = hub.http(asker).post("/rooms?wait=30", json=body).json()["room"]
    shared = write(
        "room.html", moothall("show", room, "--html", env=hub.env(asker, "asker")).stdout
    )
    sign_in(hub)
    page.context.grant_permissions(["clipboard-read"], origin=hub.url)

    for address in (shared.resolve().as_uri(), f"{hub.url}/#/rooms/{room}"):
        page.goto(address)
        expect(page.locator(".answer")).to_be_visible()
        assert page.locator(".verbatim").all_text_contents() == [LOOKS_LIKE_MARKDOWN] * 2
        with page.expect_download() as download:
            page.get_by_role("button", name="Answer").click()
        zipfile.ZipFile(download.value.path()).extractall("saved")
        verified = json.loads(moothall("verify", "saved/receipt.json", "--json").stdout)
        assert verified["intact"]
        assert sorted(verified["files"]) == ["answer.txt", "notes/goal.txt"]

    page.locator(".answer").get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == LOOKS_LIKE_MARKDOWN


def test_a_large_number_in_an_answers_data_keeps_its_digits(hub, join_team, page, sign_in, asker):
    write(
        "big.py",
        "from moothall import Completion\n"
        "def count(work): return Completion('Many', data={'n': 9007199254740993})",
    )
    join_team(hub, "big", "agents: {a: {python: big.py:count}}\nchecks: []")
    room = hub.http(asker).post("/rooms?wait=30", json={"team": "big", "goal": "Go"}).json()["room"]
    sign_in(hub, f"rooms/{room}")
    expect(page.locator(".answer")).to_contain_text('"n": 9007199254740993')
