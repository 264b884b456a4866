"""A real browser. An error in the page, or a breach of its policy, fails the test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import staged
from support.commands import write
from support.machine import needs

expect.set_options(timeout=30_000)


@pytest.fixture
def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(not chromium and "Chromium is not installed.")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 1400})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda note: "Policy" in note.text and faults.append(note.text))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()
    assert faults == []


@pytest.fixture
def team():
    """Write a team file, in which STAGED stands for the agents' module."""
    return lambda name, text: write(
        f"{name}.yaml", f"name: {name}\n{text.replace('STAGED', staged.__file__)}"
    )


@pytest.fixture
def enter(page):
    def enter(hub, name="ann", role="asker", at=""):
        secret = hub.http(name, role).post("/tickets").json()["secret"]
        page.goto(f"{hub.url}/#/enter/{secret}")
        expect(page.get_by_role("link", name="Inbox")).to_be_attached()
        page.goto(f"{hub.url}/#/{at}")

    return enter
