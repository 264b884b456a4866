"""What `redact` finds, and where the originals do and do not go."""

import asyncio
import io
import json
import os
import re
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import moothall, write
from support.documents import pdf
from support.governance import send_request, stored_bytes
from support.provider import Answer
from support.teams import doing
from support.traces import Collector

from moothall import Agent, Artifact, Completion, MoothallError, Team, checks, tools
from moothall.privacy.detection.kinds import parse_kinds
from moothall.privacy.redactor import Redactor
from moothall.privacy.restorer import Restorer
from moothall.privacy.vault import NullVault
from moothall.protocol import requests
from moothall.protocol.values import sha256
from moothall.store.local.originals import LocalOriginals
from moothall.testing import ScriptedModel, Use

EMAIL = "ann.lee@example.org"
PHONE = "+44 20 7946 0958"
CARD = "4111 1111 1111 1111"
IBAN = "DE89 3704 0044 0532 0130 00"
KEY = "AKIA" + "IOSFODNN7EXAMPLE"


def redacted(value, kinds=True, asker=""):
    redactor = Redactor(parse_kinds(kinds), LocalOriginals().vault(asker, "room"), recalls=False)
    return asyncio.run(redactor.redact(value))


def restored(value, asker=""):
    return asyncio.run(Restorer(LocalOriginals().vault(asker, "room").find).restore(value))


def labels(text, kinds=("email", "phone", "card", "secret")):
    clean = asyncio.run(Redactor(parse_kinds(kinds), NullVault()).redact(text))
    return re.sub(r"_[A-Z]{10}\b", "", clean)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"<{EMAIL}>, 'o'neil+x@mail.example.co.uk'.", "<EMAIL>, 'EMAIL'."),
        (f"{PHONE}, (415) 555-2671 or 555-123-4567.", "PHONE, PHONE or PHONE."),
        ("4155552671,4155552672", "PHONE,PHONE"),
        (f"{CARD} 12/28, 378282246310005, 3782-822463-10005", "CARD 12/28, CARD, CARD"),
        (f"{IBAN} and GB82WEST12345698765432.", "BANK and BANK."),
        (f"{KEY} ghp_{'a1' * 18} sk-ant-api03-{'x9' * 20}.", "SECRET SECRET SECRET."),
        ("postgres://bob:s3cret@localhost/db", "postgres://bob:SECRET@localhost/db"),
        ("My password is hunter22. Try hunter22!", "My password is SECRET. Try SECRET!"),
        ('api_key = "abcdefgh"', 'api_key = "SECRET"'),
        ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a SECRET b"),
        ("Bearer eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl.", "Bearer SECRET."),
        ('password:\thunter22 PWD   = "other333"', 'password:\tSECRET PWD   = "SECRET"'),
        (
            '**Password:** hunter22, secret = "one horse 9 ox"',
            '**Password:** SECRET, secret = "SECRET"',
        ),
        ("password=Tr0ub4dor;3xyz pwd=abc1234;host=db", "password=SECRET pwd=SECRET;host=db"),
        ("redis://:s3cretpw@localhost", "redis://:SECRET@localhost"),
        (
            f"{'aB3/' * 16}\nxY9=\n-----END PRIVATE KEY-----",
            "SECRET\nSECRET\n-----END PRIVATE KEY-----",
        ),
        (
            "415-555-2671x12, 415\u2013555\u20132671, 电话+8613812345678。",
            "PHONE, PHONE, 电话PHONE。",
        ),
        ("卡号4111111111111111。 card_4111111111111111.txt", "卡号CARD。 card_CARD.txt"),
        ("राम@उदाहरण.भारत jose\u0301@example.org", "EMAIL EMAIL"),
    ],
)
def test_contacts_payments_and_secrets_are_replaced(text, left):
    assert labels(text) == left


@pytest.mark.parametrize(
    "text",
    [
        "On 2026-03-01 at 10:30:15, 1,234,567.89 euros; 3.14159265358; 1767225600; 12.03.2026",
        "def login(password: str): secret = get_secret(); return x @ y  # the password is wrong",
        f"4111 1111 1111 1112, version 1.2.3, 192.168.10.12, {sha256(b'')}",
        "scikit-learn-1-2-3-4-5-6",
    ],
)
def test_numbers_and_code_that_only_look_sensitive_are_left_alone(text):
    assert labels(text) == text


def test_a_country_and_a_pattern_can_be_named():
    kinds = [{"phone": "GB"}, {"staff": r"E-\d{4}"}]
    assert labels(f"020 7946 0958 E-1234 {EMAIL}", kinds) == f"PHONE STAFF {EMAIL}"


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [("emial", "mean 'email'"), ({"a": "("}, "no regex"), ("phone:X", "country")],
)
def test_a_wrong_kind_is_refused_with_the_cause(kind, complaint):
    with pytest.raises(MoothallError, match=complaint):
        Team("t", [print], redact=[kind])


class MemoryVault(NullVault):
    """Spares a property test a database for each example."""

    def __init__(self):
        super().__init__()
        self.originals = {}

    async def save(self, originals):
        self.originals |= originals

    async def find(self, codes):
        return {code: self.originals[code] for code in codes if code in self.originals}


@given(
    st.lists(st.sampled_from([EMAIL, PHONE, CARD, IBAN, KEY]) | st.text("aE1_+@.-\n é", max_size=8))
)
async def test_redacting_is_undone_exactly_and_changes_nothing_a_second_time(parts):
    kinds = parse_kinds(["email", "phone", "card", "secret"])
    vault = MemoryVault()
    text = " ; ".join(parts)
    clean = await Redactor(kinds, vault).redact(text)
    assert await Restorer(vault.find).restore(clean) == text
    assert await Redactor(kinds, vault).redact(clean) == clean
    assert not any(value in clean for value in (EMAIL, PHONE, CARD, IBAN, KEY))


@pytest.mark.parametrize("value", [EMAIL, PHONE, CARD, IBAN, f"sk-ant-api03-{'x9' * 20}"])
def test_jsons_escapes_hide_nothing_and_stay_whole(value):
    text = json.dumps(f'é:\n{value}\t"{value}" password="hunter22"')
    clean = json.loads(labels(text))
    assert re.fullmatch(r'é:\n([A-Z]+)\t"\1" password="SECRET"', clean)


def test_data_is_read_with_its_keys_and_its_numbers():
    clean = redacted({"password": "hunter22", "card": 4111111111111111.0, "sum": 2.5e7})
    assert [str(value).partition("_")[0] for value in clean.values()] == [
        *("SECRET", "CARD", "25000000.0")
    ]


def test_a_key_of_shared_state_is_redacted_and_still_finds_its_value(home):
    def clerk(work):
        work.state.set(EMAIL, 7)
        return str(work.state.get(EMAIL))

    assert Team("t", [clerk], checks=[], redact=True).run_sync("Go").answer == "7"
    assert EMAIL.encode() not in stored_bytes(home)


def test_one_askers_placeholder_means_nothing_for_another():
    clean = redacted(EMAIL, asker="ann")
    assert restored(clean.lower().replace("_", "\\_"), "ann") == EMAIL
    assert restored(clean, "eve") == clean != redacted(EMAIL, asker="eve")


TEAM = """
redact: [email, phone, card, secret]
model: {{name: served, base_url: "{url}"}}
agents:
  a: {{tools: ["crm.py:lookup", {{knowledge: notes}}], memory: true, instructions: "Copy {copy}."}}
checks: [regex: Billed]
"""


def test_nothing_planted_reaches_a_model_the_data_folder_the_logs_or_the_traces(
    provider, home, serve
):
    planted = [EMAIL, PHONE, CARD, IBAN, KEY, "bo@example.org", "cy@example.org", "di@example.org"]
    write(
        "crm.py", f"def lookup(email: str):\n    return {{{EMAIL!r}: '{IBAN}, key {KEY}'}}[email]"
    )
    write("notes/n.md", "Invoices go to cy@example.org.")
    write("team.yaml", TEAM.format(url=provider.url, copy="di@example.org"))
    Path("cv.pdf").write_bytes(pdf(f"Card {CARD}, key {KEY}"))
    goal = f"Bill {EMAIL}, {PHONE}, with {KEY}"
    first = Team("t", [lambda work: work.prompt], checks=[], redact=True).run_sync(EMAIL)
    address = first.drafts[0].text
    uses = [
        ("lookup", json.dumps({"email": address})),
        ("search_documents", '{"query": "invoices card"}'),
    ]
    provider.will(Answer(calls=uses), f"Billed {address}.")

    with Collector() as collector:
        watched = collector.env | {"MOOTHALL_LOG": "json", "MOOTHALL_DEBUG": "1"}
        watched["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "true"
        hub = serve(env=watched)
        files = ("--file", "cv.pdf", "--file", write("to.csv", "to\nbo@example.org"))
        ran = moothall("run", "team.yaml", goal, *files, env=hub.env("ann", "asker") | watched)
        hub.process.terminate()
        hub_log = hub.process.communicate()[1]
    assert ran.stdout == f"Billed {EMAIL}.\n"
    sent = json.dumps([request.body for request in provider.requests])
    assert all(f"{label}_" in sent for label in ("EMAIL", "PHONE", "CARD", "BANK", "SECRET"))
    assert (b"BANK_" in stored_bytes(hub.home), b"EMAIL_" in collector.raw) == (True, True)
    assert '"kind": "observed"' in hub_log
    places = [sent, ran.stderr, hub_log, stored_bytes(home), stored_bytes(hub.home), collector.raw]
    everything = b"\n".join(p if isinstance(p, bytes) else p.encode() for p in places)
    assert [value for value in planted if value.encode() in everything] == []
    assert b"%PDF" not in everything


def test_the_receipt_covers_placeholders_and_the_asker_gets_the_originals():
    def a(work):
        return Completion(work.prompt, {work.prompt: 1}, [Artifact.of("a.txt", work.prompt)])

    result = Team("t", [a], checks=[checks.Contains(EMAIL)], redact=["email"]).run_sync(EMAIL)
    assert (result.answer, result.data, result.artifacts[0].content) == (
        EMAIL,
        {EMAIL: 1},
        EMAIL.encode(),
    )
    assert result.receipt.answer == sha256(result.drafts[0].text.encode()) != sha256(EMAIL.encode())


def test_replies_state_errors_and_child_rooms_are_redacted_too(home):
    def a(work):
        work.state.set("k", {"card": 4111111111111111})
        if not work.feedback:
            raise ValueError(f"no {IBAN}")
        return work.ask(f"Is it {PHONE}?")

    team = Team(
        "t", [Team("inner", [a], checks=[])], checks=[], redact=["card", "phone", {"id": "X7"}]
    )
    waiting = team.run_sync("Go")
    assert waiting.questions[0].text == f"Is it {PHONE}?"
    assert asyncio.run(team.resume(waiting.room, reply=f"No, X7 {CARD}")).answer == f"No, X7 {CARD}"
    assert not re.search(rb"4111 ?1111|DE89 3|7946 0|No, X7", stored_bytes(home))


def test_a_workbook_reaches_the_agent_as_redacted_tables():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["who", "sum"], [EMAIL, 5]):
        book.active.append(row)
    book.save(saved)
    team = Team("t", [agent := doing(lambda work: "ok", "a")], checks=[], redact=True)
    team.run_sync("Go", files=[Artifact.of("b.xlsx", saved.getvalue())])
    [file] = agent.seen[0].artifacts
    assert (file.name, labels(file.content.decode())) == ("b.csv", "who,sum\nEMAIL,5\n")


def test_a_picture_is_refused_before_a_room_opens():
    team = Team("t", [lambda work: "ok"], checks=[], redact=True)
    with pytest.raises(MoothallError, match=r"scan\.png cannot be redacted"):
        team.run_sync("Go", files=[Artifact.of("scan.png", b"\x89PNG")])
    assert len(send_request(requests.ListRooms())) == 0


def test_a_tool_that_could_give_an_original_away_gets_only_the_placeholder():
    address = (
        Team("t", [lambda work: work.prompt], checks=[], redact=True).run_sync(EMAIL).drafts[0].text
    )
    model = ScriptedModel([Use("python", code=f"print({address!r}[::-1])"), "Done"])
    Team("t", [Agent("a", model=model, tools=[tools.Python()])], checks=[], redact=True).run_sync(
        "Go"
    )
    assert address[::-1] in model.prompts[-1]


def test_a_lost_key_stops_the_run():
    team = Team("t", [lambda work: work.prompt], checks=[], redact=True)
    team.run_sync(EMAIL)
    Path(os.environ["MOOTHALL_REDACTION_KEY_FILE"]).unlink()
    with pytest.raises(MoothallError, match="Restore the key"):
        team.run_sync(EMAIL)


def test_a_key_in_the_data_folder_is_refused(home, monkeypatch):
    monkeypatch.setenv("MOOTHALL_REDACTION_KEY_FILE", str(home / "key"))
    team = Team("t", [lambda work: work.prompt], checks=[], redact=True)
    with pytest.raises(MoothallError, match="is in the data folder"):
        team.run_sync(EMAIL)
