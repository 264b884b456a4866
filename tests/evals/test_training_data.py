import json

from support.commands import moothall, moothall_json, write
from support.provider import Answer
from support.teams import doing, saying

from moothall import Agent, Artifact, Assign, Completion, Conclude, Team, checks
from moothall.testing import ScriptedModel, Use

DRAFTS = """goal,draft,label
Name a colour,red,right
Name a colour,It is green,Yes
Name a colour,table,wrong
Name a colour,I do not know,WRONG
Name a colour,chair,0
"""


def dataset(*arguments):
    ended = moothall("dataset", *arguments)
    assert ended.returncode == 0, ended.stderr
    return [json.loads(line) for line in ended.stdout.splitlines()]


def test_each_check_is_checked_by_itself_and_with_the_others():
    flags = "--check", "max_words=1", "--check", "contains=e"
    found = moothall_json("calibrate", write("drafts.csv", DRAFTS), *flags)["checks"]
    assert [
        (c["check"], c["passed_wrong"], c["wrong"], c["rejected_right"], c["right"]) for c in found
    ] == [
        ("max_words", 2, 3, 1, 2),
        ("contains", 1, 3, 0, 2),
        ("all together", 1, 3, 1, 2),
    ]
    assert [mistake["id"] for mistake in found[2]["mistakes"]] == ["2", "3"]


def test_a_teams_validator_is_checked_and_what_it_cannot_tell_is_counted_apart(provider):
    provider.will("Hmm")
    model = json.dumps(provider.model())
    write("t.yaml", f"model: {model}\nagents: {{a: Writes, b: Checks}}\nchecks: [agent: b]")
    shown = moothall("calibrate", write("d.csv", DRAFTS), "--team", "t.yaml", "--limit", 1).stdout
    assert shown.split("\n")[-3].split()[-1] == "1"
    assert shown.count("0 of 0, - (-)") == 2
    provider.will(Answer(status=401))
    ended = moothall("calibrate", "d.csv", "--team", "t.yaml", "--fresh")
    assert (ended.returncode, "refused the API key" in ended.stderr) == (2, True)


def test_grounded_is_checked_on_given_sources_and_a_bad_label_is_refused():
    row = {"goal": "How long?", "sources": {"a": "It is 40 m."}, "label": False}
    rows = [{**row, "draft": f"It is {n} m [a]."} for n in (40, 50)]
    [found] = moothall_json("calibrate", write("d.json", json.dumps(rows)), "--check", "grounded")[
        "checks"
    ]
    assert (found["passed_wrong"], found["wrong"]) == (1, 2)
    ended = moothall(
        "calibrate", write("e.csv", "goal,draft,label\nGo,x,maybe"), "--check", "judge"
    )
    assert (ended.returncode, "row 1: Cannot use the label 'maybe'" in ended.stderr) == (2, True)


def lookup(who: str) -> str:
    return f"{who} has the card 4111 1111 1111 1111"


def mailing_team():
    author = ScriptedModel(
        [
            Use("lookup", who="Astray"),
            "Too long by far",
            Use("lookup", who="To:\nann@example.org"),
            "Done",
        ]
    )
    spy = ScriptedModel([Use("lookup", who="sesame"), {"reason": "", "outcome": "pass"}])
    gate = [checks.MaxWords(1), checks.Agent(Agent("spy", model=spy, tools=[lookup]), hidden=True)]
    inputs = {"note": "A note", "key": {"hidden": True}}
    return Team("mail", [Agent("a", model=author, tools=[lookup])], checks=gate, inputs=inputs)


def test_a_delivered_room_is_a_redacted_chat_with_its_tool_calls():
    inputs = {"note": "Ticket T-1234", "key": "sesame"}
    room = (
        mailing_team()
        .run_sync("Write to ann@example.org", inputs=inputs, instruction="Be kind")
        .room
    )
    Team("other", [saying("a b")], checks=[checks.MaxWords(1)]).run_sync("Never delivered")
    [chat] = dataset("chat")
    system, user, call, outcome, answer = chat["messages"]
    assert (system["content"], answer) == ("Be kind", {"role": "assistant", "content": "Done"})
    assert outcome["tool_call_id"] == call["tool_calls"][0]["id"]
    placeholder = user["content"].split()[-1]
    assert json.loads(call["tool_calls"][0]["function"]["arguments"]) == {
        "who": f"To:\n{placeholder}"
    }
    assert not any(
        word in str(chat) for word in ("example.org", "4111", "sesame", "Too long", "Astray")
    )
    more = str(dataset("chat", room, "--redact", r"ticket=T-\d+"))
    assert ("T-1234" in more, "example.org" in more) == (False, False)
    assert "ann@example.org" in str(dataset("chat", "--redact", "none"))
    assert dataset("chat", "--team", "other") == []
    moothall("erase", room)
    assert (dataset("chat"), moothall("dataset", "chat", room).returncode) == ([], 2)


def test_a_pair_holds_the_askers_reply_and_the_drafts_files_and_no_secret():
    def author(work):
        note = f"The password: hunter2abc9 is {work.ask('Colour?')}, try {work.attempt}"
        return Completion("Attached", artifacts=(Artifact.of("a.txt", note),))

    gate = [lambda draft: draft.artifacts[0].content.endswith(b"2")]
    team = Team("t", [doing(author, "a")], checks=gate)
    team.run_sync("Set my login to hunter2abc9", on_question=lambda question: "teal")
    [pair] = dataset("preferences")
    assert [message["content"] for message in pair["prompt"][1:3]] == ["Colour?", "teal"]
    assert ("try 2" in str(pair["chosen"]), "try 1" in str(pair["rejected"])) == (True, True)
    assert "hunter2" not in str(pair)


def test_each_rejected_draft_is_paired_with_the_one_that_passed_in_its_place():
    def lead(work):
        return Conclude() if work.tasks else Assign({"inner": "Greet bob@example.org"})

    author = saying("one two", "one two", "three four", "hi")
    inner = Team("inner", [author], checks=[checks.MaxWords(1)])
    Team("outer", [doing(lead, "lead"), inner], flow="centralized", checks=[]).run_sync("Go")
    pairs = dataset("preferences")
    assert [(p["chosen"][0]["content"], p["rejected"][0]["content"]) for p in pairs] == [
        ("hi", "one two"),
        ("hi", "three four"),
    ]
    assert pairs[0]["prompt"][-1]["content"].startswith("Greet EMAIL_")
