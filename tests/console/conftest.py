"""A real browser and a real hub. An error in the page, or a breach of its policy, fails the test.

Tests share one tab and one hub, which are slow to start. Each test starts signed out and has its
own asker, so it sees only its own rooms.
"""

import itertools
import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from support import console_agents
from support.commands import Processes, write
from support.hub import RunningHub
from support.machine import needs

expect.set_options(timeout=30_000)
_ASKER_NUMBERS = itertools.count(1)

# Chromium renders its own toolbar in every window, even when headless, which doubles a test's cost.
_WINDOW_FEATURES = "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup"
# `--disable-features` replaces Playwright's own list, so its network features are repeated.
_NETWORK_FEATURES = (
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,Translate,HttpsUpgrades,LensOverlay,"
    "NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch"
)
_CHROMIUM_FLAGS = [
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-gpu",
    "--disable-software-rasterizer",
    f"--disable-features={_WINDOW_FEATURES},{_NETWORK_FEATURES},SpareRendererForSitePerProcess",
]


@pytest.fixture(scope="module")
def tab():
    # Playwright keeps an event loop in this thread, so it must not outlive the module.
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(not chromium and "Chromium is not installed.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_CHROMIUM_FLAGS)
        tab = browser.new_page(reduced_motion="reduce")
        tab.on("dialog", lambda dialog: dialog.accept("As a test"))
        yield tab
        browser.close()


@pytest.fixture
def page(tab):
    faults = []

    def note_error(error):
        faults.append(error)

    def note_policy_breach(message):
        if "Policy" in message.text:
            faults.append(message.text)

    tab.set_viewport_size({"width": 1150, "height": 1200})
    tab.on("pageerror", note_error)
    tab.on("console", note_policy_breach)
    yield tab
    tab.remove_listener("pageerror", note_error)
    tab.remove_listener("console", note_policy_breach)
    if tab.url.startswith("http"):
        tab.evaluate("() => { localStorage.clear(); dispatchEvent(new StorageEvent('storage')) }")
    assert faults == []


@pytest.fixture(scope="session")
def start_shared_hub(tmp_path_factory):
    """Return a function that starts a hub which runs until the tests end."""

    def start(policy="{}", builder=None, db=None):
        folder = tmp_path_factory.mktemp("console")
        env = {
            "MOOTHALL_EMBEDDINGS": "none",
            "MOOTHALL_REDACTION_KEY_FILE": str(folder / "redaction.key"),
        }
        policy_file = write(folder / "policy.yaml", policy)
        arguments = ("--check", "none", "--lease-seconds", 600, "--policy", policy_file)
        if builder:
            arguments += ("--builder", write(folder / "builder.yaml", builder))
        if db:
            env["MOOTHALL_DB"] = db
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("MOOTHALL_")]:
                patch.delenv(name)
            return RunningHub(stack.enter_context(Processes()), folder / "hub", arguments, env)

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="session")
def hub(start_shared_hub):
    return start_shared_hub(policy="approvals: [{answers: approved-*}]")


@pytest.fixture
def asker():
    return f"ann{next(_ASKER_NUMBERS)}"


@pytest.fixture
def join_team(spawn):
    """Return a function that offers a team on a hub until this test ends.

    In the team file, STAGED stands for the module with the agents.
    """

    def join(hub, name, text):
        file = write(
            f"{name}.yaml", f"name: {name}\n{text.replace('STAGED', console_agents.__file__)}"
        )
        assert "Joined" in spawn("join", file, env=hub.env("bob")).stderr.readline()

    return join


@pytest.fixture
def sign_in(page, asker):
    """Return a function that signs the browser in, by default as this test's asker."""

    def sign_in(hub, at="", name=asker, role="asker"):
        secret = hub.http(name, role).post("/tickets").json()["secret"]
        page.goto(f"{hub.url}/#/enter/{secret}")
        page.wait_for_url(f"{hub.url}/#/", wait_until="commit")
        expect(page.get_by_role("link", name="Inbox")).to_be_attached()
        page.goto(f"{hub.url}/#/{at}")

    return sign_in
