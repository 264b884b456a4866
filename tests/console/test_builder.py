"""Building, trying and offering teams in the browser, on a hub with PostgreSQL."""

import itertools
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.commands import moothall, write
from support.provider import Answer, Provider

_NAMES = (f"team-{number}" for number in itertools.count(1))
COMMENTED = """# Writes slogans.
name: NAME
agents:
  poet: Writes verse  # the best one
  # Cuts it down.
  editor:
    instructions: Be brief  # or else
checks:
  - max_words: 2  # no more
steps:
  write: {agent: poet, on_pass: edit}
  edit: {agent: editor, on_pass: done}
"""


@pytest.fixture(scope="module")
def model():
    with Provider() as server:
        yield server


@pytest.fixture(scope="module")
def hub(start_shared_hub, cluster, model):
    offer = {"roles": ["admin", "asker"], "models": [model.model(), model.model(name="big")]}
    return start_shared_hub(builder=json.dumps(offer), db=cluster.new_database())


@pytest.fixture
def name():
    return next(_NAMES)


@pytest.fixture
def editor(hub, page, sign_in, model):
    """The page, with a new team of one member. The model is long-winded until it is told off."""

    def reply(body):
        is_brief = any(words in json.dumps(body) for words in ("rejected", "Two words"))
        return Answer("Fresh bread" if is_brief else "Our bread is fresh")

    model.will(reply)
    page.set_viewport_size({"width": 1500, "height": 950})
    sign_in(hub, "builder")
    page.get_by_role("button", name="From nothing").click()
    expect(page.get_by_text("No mistakes")).to_be_visible()
    return page


def tab(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_yaml(page, text):
    tab(page, "YAML")
    page.get_by_label("Team file").fill(text)


def yaml_of(page):
    tab(page, "YAML")
    return page.get_by_label("Team file").input_value()


def box(page, name):
    return page.locator(f'.react-flow__node[data-id="{name}"]')


def drag(page, source, target):
    source.hover()
    page.mouse.down()
    target.hover(force=True)
    target.hover(force=True)
    page.mouse.up()


def try_goal(page, goal="A slogan"):
    expect(page.get_by_text("No mistakes")).to_be_visible()
    tab(page, "Try")
    page.get_by_label("Goal", exact=True).fill(goal)
    page.get_by_role("button", name="Start").click()


def save(page, version):
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator(".builder > header")).to_contain_text(f"Version {version}")


def test_a_team_is_built_with_the_mouse_and_shows_what_its_checks_caught(editor, hub, name, model):
    page = editor
    page.get_by_label("name", exact=True).fill(name)
    page.get_by_role("button", name="Add step").click()
    page.get_by_role("button", name="Add step").click()
    page.get_by_role("button", name="Add member").click()
    page.get_by_label("instructions").fill("Cut it: short")
    drag(
        page,
        box(page, "member member").locator(".source"),
        box(page, "step step 2").locator(".target").last,
    )
    drag(
        page,
        box(page, "step step 2").locator(".source").last,
        box(page, "step step").locator(".target").first,
    )
    box(page, "step done").click()
    page.get_by_label("Kind of check").select_option("max_words")
    page.get_by_role("button", name="Add check").click()
    expect(box(page, "step done").locator(".mistaken")).to_be_visible()
    page.get_by_label("limit").fill("2")
    text = yaml_of(page)
    assert '    instructions: "Cut it: short"\n' in text
    assert "  step 2:\n    agent: member\n    on_pass: done\n    on_reject: step\n" in text

    tab(page, "Canvas")
    page.get_by_role("group", name="step 2 on reject leads to step").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".react-flow__edge.backward.selected")).to_have_count(1)
    page.keyboard.press("Delete")
    expect(page.locator(".react-flow__edge.backward")).to_have_count(0)
    try_goal(page)
    expect(page.locator(".answer.checked .content")).to_have_text("Fresh bread")
    expect(box(page, "step done").locator(".active")).to_contain_text("caught 1")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    file = write("team.yaml", Path(download.value.path()).read_text())
    env = {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": model.url}
    assert (
        moothall("run", file, "Go", "--model", "openai-chat:x", env=env).stdout == "Fresh bread\n"
    )


def test_a_team_is_built_and_run_with_the_keyboard_alone(editor, name):
    page = editor

    def reach(target):
        for _ in range(90):
            if target.evaluate("each => each === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"Tab never comes to {target}")

    def press(target, *keys):
        reach(target)
        for key in keys:
            page.keyboard.press(key)

    def type_in(target, text):
        press(target, "Control+A")
        page.keyboard.type(text)

    type_in(page.get_by_label("name", exact=True), name)
    press(page.get_by_role("button", name="Add member"), "Enter")
    expect(page.get_by_label("Name of the member")).to_be_focused()
    page.keyboard.type("editor\n")
    type_in(page.get_by_label("instructions"), "Two words")
    press(page.get_by_role("button", name="Add step"), "Enter")
    expect(page.get_by_label("Name of the step")).to_be_focused()
    press(page.get_by_role("button", name="Add step"), "Enter")
    expect(page.get_by_label("agent", exact=True)).to_have_value("editor")
    press(page.get_by_label("on_reject"), "ArrowDown")
    expect(page.locator(".react-flow__edge.backward")).to_have_count(1)
    press(box(page, "step done"), "Enter")
    press(page.get_by_label("Kind of check"), "m")
    press(page.get_by_role("button", name="Add check"), "Enter")
    type_in(page.get_by_label("limit"), "2")
    expect(page.get_by_text("No mistakes")).to_be_visible()
    press(page.get_by_role("button", name="Try", exact=True), "Enter")
    type_in(page.get_by_label("Goal", exact=True), "A slogan\n")
    expect(page.locator(".answer.checked .content")).to_have_text("Fresh bread")
    press(page.get_by_role("button", name="Save", exact=True), "Enter")
    expect(page.locator(".builder > header")).to_contain_text(f"{name}Version 1")


def test_canvas_forms_and_text_stay_in_step_and_comments_survive(editor, name):
    page = editor
    text = COMMENTED.replace("NAME", name)
    type_yaml(page, text)
    tab(page, "Canvas")
    box(page, "member poet").click()
    expect(page.get_by_label("description")).to_have_value("Writes verse")
    page.get_by_label("big").check()
    page.get_by_label("Name of the member").fill("bard")
    page.get_by_label("Kind of tool").select_option("knowledge")
    page.get_by_role("button", name="Add tool").click()
    page.get_by_label("Part to edit").select_option(label="The answer's checks")
    page.get_by_label("limit").fill("3")
    expect(box(page, "step write")).to_contain_text("bard")
    changed = yaml_of(page)
    for kept in ("# Writes slogans.", "# the best one", "# Cuts it down.", "Be brief # or else"):
        assert kept in changed
    for line in (
        "max_words: 3 # no more",
        "{agent: bard, on_pass: edit}",
        "description: Writes verse",
    ):
        assert line in changed
    expect(page.get_by_text("No mistakes")).to_be_visible()

    for _ in range(4):
        page.get_by_role("button", name="Undo").click()
    expect(page.get_by_label("Team file")).to_have_value(text)
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
    page.go_back()
    assert yaml_of(page) == text


def test_a_change_in_a_form_leaves_all_else_as_it_was_typed(editor):
    page = editor
    text = """# About it.
name: old # its name
goal: About {topic}
inputs: {topic: {default: 007}}
budget: {usd: 0.50, tokens: +4900}
agents:
  a: &base {tools: [calculator]}
  b: *base
steps:
  1: {agent: a, on_pass: 2}
  2: {agent: b, on_pass: done}
"""
    type_yaml(page, f"```yaml\n{text}```")
    expect(page.get_by_label("default", exact=True)).to_have_value("007")
    for typed in ("", "new"):
        page.get_by_label("name", exact=True).fill(typed)
    page.get_by_label("Name of the input").fill("theme")
    page.get_by_label("Name of the input").press("Enter")
    page.get_by_label("Part to edit").select_option(label="Step: 2")
    page.get_by_label("Name of the step").fill("two")
    page.get_by_label("Name of the step").press("Enter")
    page.get_by_label("Part to edit").select_option(label="Member: a")
    page.get_by_role("button", name="Remove a", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("only in the YAML")
    for old, new in (("old", "new"), ("topic", "theme"), ("2", "two")):
        text = text.replace(old, new)
    assert yaml_of(page) == text

    page.get_by_label("name", exact=True).fill("")
    page.get_by_label("description").first.focus()
    assert yaml_of(page).startswith("# About it.\ngoal:")
    tab(page, "Undo")
    tab(page, "Redo")
    assert "name:" not in yaml_of(page)


def test_mistakes_are_marked_where_they_are_and_nothing_runs(editor, name):
    page = editor
    type_yaml(page, COMMENTED.replace("NAME", name).replace("instructions:", "command:"))
    expect(page.locator(".yaml .mistaken")).to_contain_text("command: Be brief")
    expect(page.locator(".mistakes")).to_contain_text("Line 7: A team that is built here cannot")
    tab(page, "Try")
    expect(page.get_by_role("button", name="Start")).to_be_disabled()

    type_yaml(page, COMMENTED.replace("NAME", name).replace("on_pass: edit", "on_pass: edti"))
    tab(page, "Canvas")
    expect(page.locator(".box.mistaken")).to_contain_text("write")
    page.get_by_role("button", name="No step is named 'edti'").click()
    expect(page.get_by_label("on_pass")).to_have_attribute("aria-invalid", "true")
    type_yaml(page, "agents: [")
    tab(page, "Canvas")
    expect(page.locator(".surface")).to_contain_text("Mend the YAML")


def test_the_step_that_is_at_work_is_lit(editor, name, model):
    model.will("Fresh bread", Answer(hang=True))
    type_yaml(editor, COMMENTED.replace("NAME", name))
    tab(editor, "Canvas")
    try_goal(editor)
    expect(editor.locator(".box.active b")).to_have_text(["editor", "edit"])
    editor.get_by_role("button", name="Cancel").click()
    expect(editor.get_by_role("button", name="Try again")).to_be_visible()


def test_versions_are_compared_on_a_case_offered_and_gone_back_to(editor, hub, name):
    page = editor
    first = COMMENTED.replace("NAME", name)
    type_yaml(page, first)
    try_goal(page)
    expect(page.get_by_text("Save the team, and this run can be")).to_be_visible()
    save(page, 1)
    page.get_by_label("A right answer has").fill("fresh bread")
    page.get_by_role("button", name="Save as a case").click()
    expect(page.get_by_role("button", name="Update the case")).to_be_visible()
    type_yaml(page, first.replace("max_words: 2", "max_words: 9"))
    save(page, 2)

    tab(page, "Cases")
    for number, tally in (
        (1, "1 rightIts checks caught 1 draft"),
        (2, "1 wrongIts checks caught 0"),
    ):
        results = page.get_by_label(f"Results of version {number}")
        results.get_by_role("button", name="Run the cases").click()
        expect(results).to_contain_text(tally)
    expect(page.locator(".surface .diff ins")).to_have_text("9")

    def answer():
        return hub.http().post("/rooms?wait=30", json={"team": name, "goal": "Go"}).json()["answer"]

    tab(page, "Versions")
    for number, expected in ((2, "Our bread is fresh"), (1, "Fresh bread")):
        version = page.get_by_label(f"Version {number}", exact=True)
        version.get_by_role("button", name="Offer on the hub").click()
        expect(version).to_contain_text("on offer")
        assert answer() == expected
    version.get_by_role("button", name="Edit").click()
    expect(page.locator(".react-flow")).to_be_visible()
    assert yaml_of(page) == first


def test_an_editor_is_told_of_anothers_version(editor, hub, name):
    page = editor
    text = COMMENTED.replace("NAME", name)
    type_yaml(page, text)
    save(page, 1)
    type_yaml(page, text.replace("Be brief", "Be mine"))
    theirs = {"text": text.replace("Be brief", "Be theirs"), "team": name, "after": 1}
    hub.http("root", "admin").post("/builder/teams", json=theirs).raise_for_status()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("root has saved version 2")
    page.get_by_text("What yours would change").click()
    expect(page.locator(".notice del")).to_have_text("theirs")
    page.get_by_role("button", name="Save mine over it").click()
    expect(page.locator(".builder > header")).to_contain_text("Version 3")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_team_starts_from_a_template_or_a_sentence(hub, page, sign_in, model):
    sign_in(hub, "builder")
    page.get_by_role("button", name="Solves a word problem").click()
    expect(box(page, "member solver")).to_contain_text("python")
    expect(box(page, "step done")).to_contain_text("agreement")

    page.get_by_role("link", name="Builder").click()
    drafted = COMMENTED.replace("NAME", "slogans")
    model.will("```yaml\nagents: {a: {python: a.py:f}}\n```", f"```yaml\n{drafted}```")
    page.get_by_label("What the team is for").fill("Slogans for a bakery")
    page.get_by_role("button", name="Draft it").click()
    expect(page.get_by_role("heading", name="slogans")).to_be_visible()
    assert yaml_of(page) == drafted
    assert "cannot have 'python'" in json.dumps(model.requests[-1].body)

    sign_in(hub, "builder", name="audrey", role="auditor")
    expect(page.get_by_text("The builder cannot be shown")).to_be_visible()
