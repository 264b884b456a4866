"""PDFs and pictures, for models that do not take them."""

import json

import pytest
from support import provider_rules
from support.documents import drawn, pdf
from support.hosted_models import team
from support.provider import Answer
from support.teams import doing

from moothall import Artifact, Completion, Team, checks

PICTURE = Artifact.of("dot.png", b"\x89PNG dot")
PASS = '{"reason": "Fine.", "outcome": "pass"}'
BLIND = [provider_rules.ollama, provider_rules.llama_cpp, provider_rules.vllm]


def report(text):
    return Artifact.of("report.pdf", pdf(text))


def drawing(*files):
    return doing(lambda work: Completion("See there.", artifacts=files), "painter")


def test_a_server_of_ones_own_gets_a_pdf_as_text(provider):
    provider.rules = [provider_rules.ollama]
    provider.will("x")
    result = team(provider.model()).run_sync("Go", files=[report("Sales rose")])
    assert (result.answer, result.unseen, provider.refused) == ("x", [], [])
    assert "Sales rose" in provider.requests[0].body["messages"][1]["content"]


def test_takes_decides_which_files_are_attached(provider):
    provider.will("x")
    reader = team(provider.model(takes=["pdfs"]))
    reader.run_sync("Go", files=[report("Sales rose")])
    assert "file" in provider_rules.parts_of(provider.requests[0].body)
    assert "dot.png" in reader.run_sync("Go", files=[PICTURE]).reason
    assert len(provider.requests) == 1


def test_a_pdf_that_is_refused_is_sent_as_text_from_then_on(provider, keys):
    provider.rules = [provider_rules.ollama]
    provider.will("no", "yes")
    reader = team("openai-chat:gpt-6-luna", checks=[checks.Contains("yes")])
    result = reader.run_sync("Go", files=[report("Sales rose")])
    assert (result.answer, result.usage.calls, len(provider.refused)) == ("yes", 2, 1)
    assert "Sales rose" in json.dumps(provider.requests[1].body)


def test_a_pdf_without_text_stops_a_model_that_cannot_see_unless_it_is_blank(provider):
    provider.rules = [provider_rules.ollama]
    provider.will("x")
    chart = Artifact.of("chart.pdf", drawn("50 50 200 300 re f"))
    stopped = team(provider.model()).run_sync("Go", files=[chart])
    assert (stopped.status, stopped.usage.calls, "OCR" in stopped.reason) == ("failed", 0, True)
    assert team(provider.model()).run_sync("Go", files=[Artifact.of("a.pdf", drawn(""))]).answer
    assert "a.pdf is blank" in json.dumps(provider.requests[0].body)


def test_a_judge_tells_the_askers_pdf_from_the_drafts_of_the_same_name(provider):
    provider.will(PASS)
    judged = Team("t", [drawing(report("Sales fell"))], model=provider.model())
    judged.run_sync("Go", files=[report("Sales rose")])
    shown = provider.requests[0].body["messages"][1]["content"]
    assert shown.index("Sales rose") < shown.index("Draft:") < shown.index("Sales fell")


@pytest.mark.parametrize("service", BLIND)
def test_the_askers_picture_stops_a_model_that_cannot_see_at_no_cost(provider, service):
    provider.rules = [service]
    provider.will("A guess")
    result = team(provider.model()).run_sync("What is it?", files=[PICTURE])
    assert (result.status, result.usage.calls, provider.requests) == ("failed", 0, [])
    assert "dot.png. Use a model that takes pictures" in result.reason


@pytest.mark.parametrize("service", BLIND)
def test_a_judge_that_cannot_see_a_members_picture_says_so(provider, service):
    provider.rules = [service]
    provider.will(PASS)
    result = Team("t", [drawing(PICTURE)], model=provider.model()).run_sync("Go")
    assert (result.status, result.unseen) == ("delivered", ["judge: dot.png"])
    assert "dot.png cannot be shown" in json.dumps(provider.requests[0].body)


@pytest.mark.parametrize("said", ["Unprocessable", "Bad seed. See this revision's documentation."])
def test_a_refusal_that_names_no_file_is_not_blamed_on_the_picture(provider, said):
    provider.rules = [lambda body: (400, said)]
    provider.will("A guess")
    result = team(provider.model()).run_sync("What is it?", files=[PICTURE])
    assert (result.status, result.usage.calls) == ("failed", 0)
    assert "refused the request. Check its settings." in result.reason
    assert "cannot be shown" not in result.reason


def test_an_outage_does_not_pass_for_blindness(provider):
    provider.will(Answer("Cannot fetch the image. Ask support.", status=500), "A dot")
    assert team(provider.model()).run_sync("Go", files=[PICTURE]).answer == "A dot"


def test_one_damaged_picture_does_not_keep_the_next_from_the_model(provider):
    damaged = Artifact.of("dot.png", b"\x89PNG")
    pictures = iter([damaged, PICTURE])
    painter = doing(lambda work: Completion("See.", artifacts=(next(pictures),)), "painter")
    rejection = '{"reason": "No picture.", "outcome": "reject"}'
    provider.will(Answer("Could not process image", status=400), rejection, PASS)
    Team("t", [painter], model=provider.model()).run_sync("Go")
    assert "image_url" in provider_rules.parts_of(provider.requests[2].body)


async def test_a_recorded_reply_keeps_what_its_model_did_not_see(provider):
    provider.rules = [provider_rules.ollama]
    provider.will(PASS, Answer(status=401), PASS)
    panel = checks.Judge(model=[provider.model(), provider.model(name="other")], agree="all")
    seeing = Team("t", [drawing(PICTURE)], checks=[panel])
    stopped = await seeing.run("Go")
    provider.rules = []
    result = await seeing.resume(stopped.room)
    assert (result.status, result.unseen) == ("delivered", ["judge: dot.png"])
    assert len(provider.requests) == 3
