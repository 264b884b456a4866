"""Redaction does not spoil honest work, and what it has found once stays hidden."""

import io
import re

import openpyxl
import pytest
from support.commands import write
from support.governance import stored_bytes
from support.provider import Answer

from moothall import Agent, Artifact, Assign, Conclude, Team, Verdict, checks, tools
from moothall.testing import ScriptedModel, Use

EMAIL = "ann.lee@example.org"


def test_code_that_holds_an_awkward_original_passes_its_tests():
    def coder(work):
        return f"def owner():\n    return '{work.prompt.split()[-1]}'"

    tests = checks.PythonTests(source='from solution import owner\nassert "\'" in owner()')
    team = Team("t", [coder], checks=[tests], redact=[{"who": "O'Brien"}], attempts=1)
    assert team.run_sync("Return O'Brien").answer == "def owner():\n    return 'O\\'Brien'"


@pytest.mark.parametrize("own", [False, True])
def test_sql_finds_a_redacted_value_in_the_rooms_own_table(own):
    echo = Team("t", [lambda work: work.prompt], checks=[], redact="email")
    address = echo.run_sync(EMAIL).drafts[0].text
    query = f"SELECT sum(total) + 100 FROM orders WHERE email = '{address}'"
    model = ScriptedModel([Use("sql", query=query), "Done"])
    sql = tools.Sql([write("other.csv", "a\n1\n")] if own else [])
    orders = Artifact.of("orders.csv", f"email,total\n{EMAIL},7\nbo@example.org,9\n")
    team = Team("t", [Agent("a", model=model, tools=[sql])], checks=[], redact="email")
    team.run_sync("Go", files=[orders])
    assert ("107" in model.prompts[-1], "@example.org" in str(model.prompts)) == (True, False)


def test_a_value_that_only_its_context_gave_away_stays_hidden(home):
    def lookup():
        """Look it up."""
        return "It is hunter22"

    model = ScriptedModel([Use("lookup"), "Done"] * 2)
    inner = Team("inner", [Agent("a", model=model, tools=[lookup])], checks=[])
    team = Team("t", [inner], checks=[], redact="secret")
    inputs = {"note": "My password is hunter22", "password": "bluehorse"}
    first = team.run_sync("Try hunter22", inputs=inputs, data={"pin": 481516})
    assert team.run_sync("Is hunter22 strong?", after=first.room).answer == "Done"
    everything = str(model.prompts).encode() + stored_bytes(home)
    assert re.findall(b"hunter22|bluehorse|481516", everything) == []


def test_a_checks_words_give_away_no_part_of_an_original(home):
    def check(draft):
        user = draft.text.partition("@")[0]
        return Verdict("pass", f"{user} is known", unseen=(f"the mailbox of {user}",))

    team = Team("t", [lambda work: work.prompt], checks=[check], redact="email")
    assert team.run_sync("zanzibar@example.org").verdicts[0].reason == "… is known"
    assert b"zanzibar" not in stored_bytes(home)


def test_a_member_is_found_by_a_name_that_is_redacted_elsewhere():
    def lead(work):
        return Conclude() if work.tasks else Assign({"Maria": "Greet Maria Gonzalez"})

    members = {"lead": lead, "Maria": lambda work: work.prompt}
    team = Team("t", members, flow="centralized", checks=[], redact=[{"name": "Maria[ \\w]*"}])
    result = team.run_sync("Go")
    assert "Greet Maria Gonzalez" in result.answer
    assert "Gonzalez" not in result.drafts[-1].text


SERVED = """
name: desk
redact: [email, secret]
model: {{name: served, base_url: "{url}"}}
agents:
  clerk: {{tools: ["crm.py:latest"], instructions: "Sign as desk@example.org. Password: hunter22"}}
checks: [max_words: 50]
"""
CRM = f'def latest():\n    """The latest customers."""\n    return "{EMAIL} cy@example.org"\n'


def test_a_served_team_knows_the_askers_values_and_gives_back_its_own_words(serve, provider):
    def repeats(body):
        seen = dict.fromkeys(re.findall("(?:EMAIL|SECRET)_[A-Z]{10}", str(body)))
        return Answer(" ".join([*seen, "new@example.org"]))

    write("crm.py", CRM)
    provider.will(Answer(calls=[("latest", "{}")]), repeats)
    hub = serve()
    hub.join(write("desk.yaml", SERVED.format(url=provider.url)))
    result = hub.http().post("/rooms?wait=60", json={"team": "desk", "goal": EMAIL}).json()
    # The owner's password and the other customer stay the owner's.
    answer = re.sub("_[A-Z]{10}", "", result["answer"])
    assert answer == f"desk@example.org SECRET {EMAIL} EMAIL new@example.org"
    sent = str([request.body for request in provider.requests]).encode()
    assert b"@example.org" not in sent + stored_bytes(hub.home)


@pytest.mark.parametrize(
    ("name", "content"),
    [("u.csv", 'user,password\nann,"pâ""ss9x"\n'), ("u.json", r'[{"password": "p\u00e2\"ss9x"}]')],
)
def test_a_value_comes_out_of_a_file_as_it_was_meant(name, content):
    def reader(work):
        return re.findall("SECRET_[A-Z]{10}", work.artifacts[0].content.decode())[0]

    team = Team("t", [reader], checks=[], redact="secret")
    assert team.run_sync("Go", files=[Artifact.of(name, content)]).answer == 'pâ"ss9x'


def test_a_follow_up_hides_what_only_an_inherited_table_gave_away(home):
    team = Team("t", [lambda work: "Noted"], checks=[], redact="secret")
    first = team.run_sync("Go", files=[Artifact.of("u.csv", "user,password\nann,bluehorse\n")])
    team.run_sync("Is bluehorse strong?", after=first.room)
    assert b"bluehorse" not in stored_bytes(home)


def test_a_workbook_keeps_its_total_and_its_closing_remark():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["who", "sum"], [EMAIL, 5], ["bo", 7], ["Total", 12], ["Note: without VAT"]):
        book.active.append(row)
    book.save(saved)
    team = Team("t", [lambda work: work.artifacts[0].content.decode()], checks=[], redact="email")
    answer = team.run_sync("Go", files=[Artifact.of("b.xlsx", saved.getvalue())]).answer
    assert answer.splitlines()[-2:] == ["Total,12", "Note: without VAT,"]
