"""The official OpenAI client, against a running hub."""

import base64
import json

import openai
import pydantic
import pytest
from support.machine import until

from moothall.protocol.log.signing import has_valid_signature


@pytest.fixture
def client(hub, request):
    """It holds every reply to the protocol's own types."""
    token = hub.token(request.node.name[:60].partition("[")[0], "asker")
    with openai.OpenAI(
        base_url=f"{hub.url}/v1", api_key=token, _strict_response_validation=True
    ) as client:
        yield client


def chat(client, model, text, **options):
    messages = [{"role": "user", "content": text}] if isinstance(text, str) else text
    return client.chat.completions.create(model=model, messages=messages, **options)


def rooms(client):
    return client.get(str(client.base_url.join("/api/v1/rooms")), cast_to=object)["rooms"]


def test_a_team_is_a_model_whose_answer_comes_with_its_receipt(client):
    assert {"loud", "mirror"} <= {model.id for model in client.models.list()}
    assert client.models.retrieve("loud").owned_by == "bob"
    reply = chat(client, "loud", "hello")
    assert (reply.choices[0].message.content, reply.choices[0].finish_reason) == ("HELLO", "stop")
    assert reply.moothall["assurance"] == ["rule"]
    assert has_valid_signature(reply.moothall["receipt"])


def test_a_stream_holds_the_delivered_answer_and_no_draft(client):
    chunks = list(
        chat(client, "loud", "hello", stream=True, stream_options={"include_usage": True})
    )
    assert "".join(c.choices[0].delta.content or "" for c in chunks if c.choices) == "HELLO"
    assert "unchecked" not in str(chunks)
    assert chunks[-1].usage.total_tokens == 0


def test_a_stream_is_kept_alive_and_hanging_up_cancels_its_room(client, monkeypatch):
    monkeypatch.setattr("moothall.server.routes.openai._KEEPALIVE_SECONDS", 0.05)
    create = client.chat.completions.with_streaming_response.create
    with create(model="slow", messages=[{"role": "user", "content": "600"}], stream=True) as reply:
        assert any(line.startswith(":") for line in reply.iter_lines())
    until(lambda: rooms(client)[0]["status"] == "cancelled")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("team", "status"),
    [
        ("never", "rejected"),
        ("hasty", "exhausted"),
        ("curious", "waiting"),
        ("broken", "inconclusive"),
    ],
)
def test_a_room_that_does_not_deliver_is_an_error_that_is_not_retried(client, team, status, stream):
    before = len(rooms(client))
    with pytest.raises(openai.APIError) as error:
        list(chat(client, team, "600", stream=stream))
    assert error.value.code == status
    assert "unchecked" not in str(error.value)
    assert len(rooms(client)) == before + 1


def test_a_client_that_times_out_and_retries_gets_the_same_room(client):
    reply = chat(client.with_options(timeout=1, max_retries=8), "slow", "1.5")
    assert reply.choices[0].message.content == "AWAKE"
    assert len(rooms(client)) == 1


def test_a_retry_does_not_get_a_room_that_was_cancelled(client):
    chat(client, "slow", "2", stream=True).close()
    until(lambda: rooms(client)[0]["status"] == "cancelled")
    again = chat(client, "slow", "2", stream=True, extra_headers={"x-stainless-retry-count": "1"})
    assert "AWAKE" in str(list(again))


def test_json_that_was_asked_for_comes_bare(client):
    reply = chat(client, "fenced", "Go", response_format={"type": "json_object"})
    assert json.loads(reply.choices[0].message.content) == {"A": 1}


def test_files_alone_are_a_goal_and_none_is_lost_to_another_of_its_name(client):
    file = {"filename": "a.txt", "file_data": "data:text/plain;charset=utf-8;base64,YQ=="}
    messages = [{"role": "user", "content": [{"type": "file", "file": file}] * 2}]
    seen = json.loads(chat(client, "mirror", messages).choices[0].message.content)
    assert seen["files"] == {"a.txt": "61", "file-2.txt": "61"}


def test_instructions_history_inputs_and_files_reach_the_agent(client):
    picture = f"data:image/png;base64,{base64.b64encode(b'picture').decode()}"
    last = [{"type": "text", "text": "Now?"}, {"type": "image_url", "image_url": {"url": picture}}]
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Before"},
        {"role": "assistant", "content": "Then"},
        {"role": "user", "content": last},
    ]
    reply = chat(client, "mirror", messages, metadata={"a": "b"}, extra_body={"inputs": {"c": "d"}})
    seen = json.loads(reply.choices[0].message.content)
    assert (seen["prompt"], seen["instruction"]) == ("Now?", "Be brief.")
    assert (seen["history"], seen["metadata"]) == (["Before", "Then", "Now?"], {"a": "b"})
    assert (seen["inputs"]["c"], seen["files"]) == ("d", {"file-1.png": b"picture".hex()})


def test_a_lone_agent_faces_the_hubs_checks_and_a_response_format_adds_one(client):
    with pytest.raises(openai.UnprocessableEntityError, match="No draft passed"):
        chat(client, "mirror", "word " * 300)
    reply = chat(client, "mirror", "Go", response_format={"type": "json_object"})
    assert [v["check"] for v in reply.moothall["receipt"]["verdicts"]] == [
        "max_words",
        "json_schema",
    ]
    with pytest.raises(openai.UnprocessableEntityError):
        chat(client, "loud", "Go", response_format={"type": "json_object"})


def test_a_bad_request_gets_the_error_that_the_client_knows(client, hub):
    with pytest.raises(openai.NotFoundError, match="no agent gpt"):
        chat(client, "gpt", "Go")
    address = [{"type": "image_url", "image_url": {"url": f"{hub.url}/healthz"}}]
    for messages, options, cause in (
        ([{"role": "user", "content": address}], {}, "fetches no files"),
        ([{"role": "assistant", "content": "Go"}], {}, "role user"),
        ("", {}, "goal is empty"),
        ("Go", {"n": 2}, "n"),
    ):
        with pytest.raises(openai.BadRequestError, match=cause):
            chat(client, "loud", messages, **options)
    with pytest.raises(openai.AuthenticationError):
        chat(client.with_options(api_key="wrong"), "loud", "Go")
    with pytest.raises(openai.PermissionDeniedError):
        chat(client.with_options(api_key=hub.token("audrey", "auditor")), "loud", "Go")
    assert rooms(client) == []


def mirrored(client, given, **options):
    response = client.responses.create(model="mirror", input=given, **options)
    return response, json.loads(response.output_text)


def test_a_response_is_the_delivered_answer_with_its_receipt(client):
    response = client.responses.create(model="loud", input="hello", temperature=0, store=False)
    assert (response.output_text, response.status) == ("HELLO", "completed")
    assert has_valid_signature(response.moothall["receipt"])


def test_usage_gives_the_rooms_cached_and_reasoning_tokens(client):
    used = client.responses.create(model="costly", input="Go").usage
    read = used.input_tokens_details
    assert (used.input_tokens, read.cached_tokens, read.cache_write_tokens) == (200, 120, 60)
    assert used.output_tokens_details.reasoning_tokens == 10
    used = chat(client, "costly", "Go").usage
    assert used.prompt_tokens_details.cached_tokens == 120
    assert used.completion_tokens_details.reasoning_tokens == 10


def test_a_streamed_response_holds_the_delivered_answer_and_no_draft(client):
    with client.responses.stream(model="loud", input="hello") as stream:
        events = list(stream)
        final = stream.get_final_response()
    assert [event.delta for event in events if event.type.endswith(".delta")] == ["HELLO"]
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert final.output_text == "HELLO"
    assert "unchecked" not in str(events)


@pytest.mark.parametrize("stream", [False, True])
def test_a_response_that_is_not_delivered_is_an_error_that_is_not_retried(client, stream):
    before = len(rooms(client))
    with pytest.raises(openai.APIError) as error:
        list(client.responses.create(model="never", input="Go", stream=stream))
    assert (error.value.code, len(rooms(client))) == ("rejected", before + 1)


def test_a_stream_that_fails_ends_as_the_protocol_says_and_holds_no_draft(client):
    create = client.responses.with_streaming_response.create
    with create(model="never", input="Go", stream=True) as reply:
        lines = list(reply.iter_lines())
    names = [line.removeprefix("event: ") for line in lines if line.startswith("event: ")]
    assert names == ["response.created", "response.in_progress", "error", "response.failed"]
    assert "unchecked" not in str(lines)


def test_a_response_is_parsed_only_after_it_has_passed_its_schema(client):
    class Fenced(pydantic.BaseModel):
        A: int

    parsed = client.responses.parse(model="fenced", input="Go", text_format=Fenced).output_parsed
    assert parsed == Fenced(A=1)
    with pytest.raises(openai.UnprocessableEntityError):
        client.responses.parse(model="loud", input="Go", text_format=Fenced)


PICTURE = {"type": "input_image", "image_url": "data:image/webp;base64,YQ=="}


def test_a_responses_items_reach_the_agent(client):
    file = {"type": "input_file", "filename": "b.txt", "file_data": "Yg=="}
    items = [
        {"role": "developer", "content": "Be kind."},
        {"role": "user", "content": "before"},
        {"type": "reasoning", "id": "rs_1", "summary": []},
        *client.responses.create(model="loud", input="then").output,
        {"role": "user", "content": [{"type": "input_text", "text": "Now?"}, PICTURE, file]},
    ]
    _, seen = mirrored(client, items, instructions="Be brief.", metadata={"a": "b"})
    assert (seen["instruction"], seen["metadata"]) == ("Be brief.\nBe kind.", {"a": "b"})
    assert seen["history"] == ["before", "THEN", "Now?"]
    assert seen["files"] == {"file-1.webp": "61", "b.txt": "62"}


def test_a_response_follows_up_on_an_earlier_one_that_is_the_askers_own(client, hub):
    def saying(text):
        return {"role": "user", "content": [{"type": "input_text", "text": text}, PICTURE]}

    first = client.responses.create(model="loud", input=[saying("one")])
    reference = {"type": "item_reference", "id": first.output[0].id}
    for _, seen in (
        mirrored(client, [saying("two")], previous_response_id=first.id),
        mirrored(client, [saying("one"), reference, saying("two")]),
    ):
        assert seen["history"] == ["one", "ONE", "two"]
        assert sorted(seen["files"]) == ["file-1.webp", "file-2.webp"]

    stranger = client.with_options(api_key=hub.token("stranger", "asker"))
    for asker, earlier in ((stranger, first.id), (client, "resp_none")):
        with pytest.raises(openai.BadRequestError) as error:
            mirrored(asker, "two", previous_response_id=earlier)
        assert error.value.code == "previous_response_not_found"


def test_what_a_response_cannot_honour_is_refused_by_name(client):
    stored = {"role": "user", "content": [{"type": "input_file", "file_id": "file-1"}]}
    outcome = {"type": "function_call_output", "call_id": "c", "output": "1"}
    for given, options, cause in (
        ("Go", {"background": True}, "background"),
        ("Go", {"conversation": "conv_1"}, "previous_response_id"),
        ("Go", {"prompt": {"id": "pmpt_1"}}, "instructions"),
        ("Go", {"tool_choice": "required"}, "tool_choice"),
        ([stored], {}, "fetches no files"),
        ([{"role": "user", "content": "Go"}, outcome], {}, "role user"),
        ([], {}, "role user"),
        ([{"content": "Go"}], {}, "role"),
    ):
        with pytest.raises(openai.BadRequestError, match=cause):
            mirrored(client, given, **options)
    assert rooms(client) == []
