"""What a room's finder takes for personal data, and what it leaves alone."""
# ruff: noqa: E501  # a text and what is left of it, on one line

import csv
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moothall import MoothallError, Team
from moothall.privacy.detection.finder import Finder
from moothall.privacy.detection.kinds import STOCK_KINDS, parse_kinds
from moothall.privacy.lookalikes import invent_lookalikes
from moothall.privacy.placeholders import Original

CODE = "_BCDFGHJKLM"


def finder(kinds=True):
    return Finder(parse_kinds(kinds))


def hidden(text, by=None, ending=""):
    for start, stop, label in reversed(list((by or finder()).find_spans(text))):
        text = f"{text[:start]}{label}{ending}{text[stop:]}"
    return text


PROSE = [
    (
        "Write to Patricia Doe, 12 Mill Lane, Leeds LS1 4AB, born 1980-02-03.",
        "Write to NAME, ADDRESS, born BIRTH.",
    ),
    ("Will you ask Mark and Oluwaseun Adeyemi?", "Will you ask NAME and NAME?"),
    ("Refund J. R. O'Neill-Smith and Anna van der Berg.", "Refund NAME and NAME."),
    ("The form was signed by JOHN SMITH.", "The form was signed by NAME."),
    ("Ms Page and Dr. Long came. my name is priya patel", "Ms NAME and Dr. NAME came. my name is NAME"),
    ("Позвоните, это Иван Петров.", "Позвоните, это NAME."),
    ("Ship to 1600 Pennsylvania Ave NW, Washington, DC 20500 now", "Ship to ADDRESS now"),
    ("Flat 2, 7 Victoria Road\nBath\nBA1 1AA\nis empty", "ADDRESS\nis empty"),
    ("an: Hauptstraße 5, 10115 Berlin", "an: ADDRESS"),
    ("au 12 rue de la Paix, 75002 Paris", "au ADDRESS"),
    ("en Calle Mayor 7, 28013 Madrid", "en ADDRESS"),
    ("use PO Box 123, or 4 mill lane", "use ADDRESS, or ADDRESS"),
    ("DOB: 03/02/1980; she was born in Leeds on 3rd May 1981.", "DOB: BIRTH; she was born in Leeds on BIRTH."),
    ("geboren am 3. März 1980", "geboren am BIRTH"),
    ("4 July 1976 is my birthday", "BIRTH is my birthday"),
    ("a poet (2 May 1932 – 21 May 1987)", "a poet (BIRTH – 21 May 1987)"),
    ("078-05-1120, AB 12 34 56 C, 12345678Z, 390.533.447-05", "ID, ID, ID, ID"),
    ("My passport number is X1234567, and my SSN 078051120.", "My passport number is ID, and my SSN ID."),
    ("My password is correcthorse. Try it.", "My password is SECRET. Try it."),
    ("The password for the router is correct horse battery staple, ok?", "The password for the router is SECRET, ok?"),
    ("DB_PASSWORD=swordfish\npassword: letmein\nPIN: 4821", "DB_PASSWORD=SECRET\npassword: SECRET\nPIN: SECRET"),
    ("mein Passwort ist sonnenschein.", "mein Passwort ist SECRET."),
    ("Log in with password opensesame and wait.", "Log in with password SECRET and wait."),
]  # fmt: skip

TABLES = [
    ("user,password,ssn\nann,Tr0ub4dor&3xq,078051120\n", "user,password,ssn\nann,SECRET,ID\n"),
    (
        '\ufeffStaff;;\r\nfirst_name;"Date of Birth";Passwort\r\nwill;3.2.80;"a;""b"\r\nmay;n/a;x\r\n',
        '\ufeffStaff;;\r\nfirst_name;"Date of Birth";Passwort\r\nNAME;BIRTH;"SECRET"\r\nNAME;n/a;SECRET\r\n',
    ),
    ("DOB\tjoined\n1980-02-03\t2020-02-03", "DOB\tjoined\nBIRTH\t2020-02-03"),
    (
        "So:\n\n| Name | **Zip** | Sum |\n|---|--:|---|\n| Ann Lee | 02134 | 7 |\n\nThat is all, thanks.",
        "So:\n\n| Name | **Zip** | Sum |\n|---|--:|---|\n| NAME | ADDRESS | 7 |\n\nThat is all, thanks.",
    ),
    (
        '{"lastName": "Long", "diagnosis": "flu", "n": 3}\n{"lastName": "Page", "pin": ["12"]}',
        '{"lastName": "NAME", "diagnosis": "SENSITIVE", "n": 3}\n{"lastName": "NAME", "pin": ["SECRET"]}',
    ),
    ("[{'pwd': 'cat', 'id': 7}]", "[{'pwd': 'SECRET', 'id': 7}]"),
    (r'{"out": "id,password\n1,cat\n2,dog"}', r'{"out": "id,password\n1,SECRET\n2,SECRET"}'),
    ("   id  password\n0   1       cat\n1   2       dog", "   id  password\n0   1       SECRET\n1   2       SECRET"),
    ("Surname,Long\nCity,Leeds\nPassword,cat\n", "Surname,NAME\nCity,Leeds\nPassword,SECRET\n"),
    ("password\ncat\ndog\n", "password\nSECRET\nSECRET\n"),
    ("id,street,pin\n1,the mill,leeds,12\n", "id,street,pin\n1,ADDRESS,ADDRESS,SECRET\n"),
    ('id,pin,note\n1,12,"Ask Ann Lee,\nplease"\n', 'id,pin,note\n1,SECRET,"Ask NAME,\nplease"\n'),
    ('[["user", "pass"], ["ann", "cat"]]', '[["user", "pass"], ["ann", "SECRET"]]'),
    ("INSERT INTO t (id, pwd) VALUES (1, 'cat'), (2, NULL);", "INSERT INTO t (id, pwd) VALUES (1, 'SECRET'), (2, NULL);"),
    ("<user><password>cat</password></user>", "<user><password>SECRET</password></user>"),
    ("id, pin, city\n1, 12, Leeds\nPlease check, then reply.", "id, pin, city\n1, SECRET, Leeds\nPlease check, then reply."),
    ("name,age\nann,31\nbob,40\n", "name,age\nNAME,31\nNAME,40\n"),
    ("name,age\n王伟,31\n", "name,age\nNAME,31\n"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "left"), PROSE + TABLES)
def test_personal_data_is_hidden_and_a_second_pass_changes_nothing(text, left):
    assert hidden(text) == left
    room = finder()
    clean = hidden(text, room, CODE)
    assert hidden(clean, room) == clean


@pytest.mark.parametrize(
    "text",
    [
        "You are clerk, a member of a team on Moothall. Answer the Question.",
        "patricia",
        "123e4567-e89b-12d3-a456-426614174000",
        "The password is wrong. A password is required, and the password is stored securely.",
        "def login(name: str, password: str):\n    self.password = password\n    return Counter(name)",
        "connect(password=db_password, pwd=os.environ['X'], passwd=$PASSWORD)",
        "We met on 3 May 2021 in Paris, and sold 12 Large Boxes to Microsoft. It is 5 miles down the road.",
        "name,price\nDesk Lamp,3\nGarden Hose,12\nUSB Cable,4\n",
        "connect(\n    host, user, password,\n    port, timeout, retries,\n)",
        "After the 1954 Supreme Court ruling",
        "day,mobile,pass,fail\n1,1200,3,4\n",
        "See Table 3, 10000 Samples. Password: required",
        "from typing import List, Tuple\ndef pair(items: List[int]) -> Tuple:",
        "name,population\nFrance,68\nGermany,84\n",
        "file_name,ip_address,has_password,password_changed\na.txt,10.0.0.1,yes,2020-01-01\n",
        '{"name": "search", "arguments": {"address": "https://example.org"}}',
    ],
)  # fmt: skip
def test_text_without_personal_data_is_left_alone(text):
    assert hidden(text) == text


def test_a_value_is_found_again_without_the_words_that_gave_it_away():
    room = finder()
    hidden("Ask Patricia Doe, born 1980-02-03. Her password is correcthorse.", room)
    again = "1980-02-03: patricia doe used correcthorse, see Doe_notes.txt"
    assert hidden(again, room) == "BIRTH: NAME used SECRET, see NAME_notes.txt"
    assert hidden("1980-02-03: correcthorse") == "1980-02-03: correcthorse"


def test_the_model_does_not_read_again_what_has_been_redacted(monkeypatch):
    room = finder()
    room.remember(Original("NAME", "Quillby"))
    clean = hidden("We flew from Lisbon to Quillby.", room, CODE)
    assert clean == f"We flew from Lisbon to NAME{CODE}."
    monkeypatch.delattr("moothall.privacy.detection.names.model.NameModel.score_words")
    assert hidden(clean, room) == clean


def test_a_common_word_in_a_column_is_not_hidden_everywhere():
    room = finder()
    hidden("first name,last name,password\nWill,Brown,summer\n", room)
    text = "Will it rain this summer? Brown rice is in stock."
    assert hidden(text, room) == text


def test_a_date_that_is_somebodys_birthday_by_chance_stays_in_its_column():
    rows = "dob,paid\n2001-01-01,2020-01-01\n2002-02-02,2001-01-01\n2003-03-03,2020-01-02\n"
    assert hidden(rows).count("BIRTH") == 3


@pytest.mark.parametrize(
    "data",
    [
        {"people": [{"surname": "Long", "password": "cat", "name": "ann"}]},
        [["surname", "password", "name"], ["Long", "cat", "ann"]],
        {"columns": ["surname", "password", "name"], "rows": [["Long", "cat", "ann"]]},
    ],
)
def test_a_key_in_data_marks_its_values_as_sensitive(data):
    room = finder()
    room.scan_data(data)
    values = ["Long", "cat", "ann", "a cat", "password"]
    assert [hidden(each, room) for each in values] == ["NAME", "SECRET", "NAME", *values[3:]]


def test_what_was_restored_is_found_again():
    room = finder()
    room.remember(Original("NAME", "Moothall Acme"))
    assert (
        hidden("We bought it from Acme Ltd, I think.", room)
        == "We bought it from NAME Ltd, I think."
    )


def test_past_what_the_model_reads_of_a_table_unusual_words_are_hidden(monkeypatch):
    monkeypatch.setattr("moothall.privacy.detection.finder._WORDS_OF_TABLE", 0)
    rows = "".join(f"{n},Called Zorvath Brown in Quillby\n" for n in range(600))
    assert hidden(f"id,note\n{rows}").count(",Called NAME in NAME\n") == 600


@given(
    st.sampled_from(",;\t"),
    st.lists(st.lists(st.text('ab1 ,;"\n', min_size=1, max_size=8), min_size=3, max_size=3), min_size=1),
)  # fmt: skip
def test_a_table_keeps_its_shape_and_loses_its_secrets(delimiter, rows):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([["id", "password", "note"], *rows])
    clean = io.StringIO(hidden(file.getvalue(), finder(["password"])), newline="")
    _, *read = csv.reader(clean, delimiter=delimiter)
    assert [len(row) for row in read] == [3] * len(rows)
    assert [row[1].strip() for row in read] == ["SECRET" if row[1].strip() else "" for row in rows]


def test_what_is_found_in_one_room_does_not_depend_on_another(monkeypatch):
    monkeypatch.setattr("moothall.privacy.detection.finder._WORDS_OF_TABLE", 40)
    towns = ["Leeds", "Lisbon", "Oslo", "Quito", "Perth"]
    rows = "".join(f"{n},We flew to {towns[n % 5]} again\n" for n in range(600))
    assert hidden(rows).count("NAME") == hidden(rows).count("NAME") == 240  # three towns were read


def test_threads_may_share_a_finder():
    room = finder()
    texts = [json.dumps({"password": f"horse{n}x", "surname": "Doe"}) for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda text: hidden(text, room), texts))) == 1
    assert set(hidden(" ".join(f"horse{n}x" for n in range(200)), room).split()) == {"SECRET"}


@pytest.mark.parametrize("kind", STOCK_KINDS)
def test_each_kind_has_lookalikes(kind):
    for sought in STOCK_KINDS[kind]:
        [lookalike] = invent_lookalikes(f"{sought.label}{CODE}").values()
        assert lookalike.label == sought.label


def test_a_kind_can_be_named_alone():
    text = "Patricia Doe, born 1980-02-03, 078-05-1120"
    assert hidden(text, finder(["birth"])) == "Patricia Doe, born BIRTH, 078-05-1120"


def test_without_its_model_nothing_is_let_through(monkeypatch, tmp_path):
    monkeypatch.setenv("MOOTHALL_NAMES_MODEL", str(tmp_path))
    for use in (finder().prepare, lambda: hidden("Ask Ann Lee")):
        with pytest.raises(MoothallError, match="Set MOOTHALL_NAMES_MODEL"):
            use()
    finder(["email", "address"]).prepare()


def test_a_pattern_that_would_not_finish_is_refused(monkeypatch):
    monkeypatch.setattr("moothall.privacy.detection.matching._SECONDS", 0.05)
    with pytest.raises(MoothallError, match="pattern of slow did not finish"):
        hidden("a" * 60 + "!", finder([{"slow": "(a|aa)+$"}]))


def test_a_pattern_that_would_not_compile_in_time_is_refused():
    with pytest.raises(ValueError, match="repeats too much"):
        finder([{"big": "((a{999}){999}){999}"}])


def test_a_team_keeps_a_person_from_its_model_and_gives_them_back():
    seen = []

    def echo(work):
        seen.append(work.prompt)
        return re.search(r"Write to (.*)\.", work.prompt)[1]

    about = "Patricia Doe, 12 Mill Lane, Leeds LS1 4AB, born 1980-02-03"
    team = Team("t", [echo], checks=[], redact=True)
    assert team.run_sync(f"Write to {about}.").answer == about
    assert not re.search("Patricia|Doe|Mill|LS1|1980", "".join(seen))


@pytest.mark.parametrize(
    "address", ["~~bob~~@example.org", "bob@~~example.org~~", "b~~o~~b@example~~.org~~"]
)
def test_a_value_that_is_partly_struck_out_is_found_whole(address):
    assert hidden(f"~~Was~~ {address} then", finder("email")) == "~~Was~~ EMAIL then"
