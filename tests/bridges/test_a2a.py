"""The official A2A client, against a running hub."""

import json
import uuid
from contextlib import asynccontextmanager

import httpx2
import pytest
from a2a import types as a2a
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory
from a2a.utils import errors
from a2a.utils.signing import InvalidSignaturesError, create_signature_verifier
from google.protobuf.json_format import MessageToDict, ParseDict
from jwt import PyJWKSet

from moothall.protocol.log.receipts import Receipt
from moothall.protocol.log.signing import has_valid_signature

State = a2a.TaskState
WAYS = [(binding, version) for version in ("1.0", "0.3") for binding in ("JSONRPC", "HTTP+JSON")]
every_way = pytest.mark.parametrize("way", WAYS, ids="-".join)
both_bindings = pytest.mark.parametrize("way", WAYS[:2], ids="-".join)


def headers(hub, name="ann"):
    return {"Authorization": f"Bearer {hub.token(name, 'asker')}"}


@asynccontextmanager
async def client_of(hub, handle, way=WAYS[0], *, streaming=False, name="ann"):
    async with httpx2.AsyncClient(headers=headers(hub, name), timeout=60) as http:
        card = await A2ACardResolver(http, f"{hub.url}/a2a/{handle}").get_agent_card()
        offered = [
            i for i in card.supported_interfaces if (i.protocol_binding, i.protocol_version) == way
        ]
        del card.supported_interfaces[:]
        card.supported_interfaces.extend(offered)
        config = ClientConfig(streaming, False, http, supported_protocol_bindings=[way[0]])
        yield ClientFactory(config).create(card)


def request(*parts, at_once=False, **fields):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    message = {"messageId": uuid.uuid4().hex, "role": "ROLE_USER", "parts": parts, **fields}
    whole = {"message": message, "configuration": {"returnImmediately": at_once}}
    return ParseDict(whole, a2a.SendMessageRequest())


async def send(client, *parts, **fields):
    return [each async for each in client.send_message(request(*parts, **fields))][-1].task


def answer(task):
    return task.artifacts[0].parts[0].text


@every_way
async def test_a_team_gives_a_checked_answer_with_its_receipt(hub, way):
    async with client_of(hub, "loud", way) as client:
        task = await send(client, "hello")
        assert await client.get_task(a2a.GetTaskRequest(id=task.id)) == task
    assert (task.status.state, answer(task)) == (State.TASK_STATE_COMPLETED, "HELLO")
    assert "unchecked" not in str(task)
    # Protobuf has no integers, so the receipt is read as its type before it is verified.
    receipt = Receipt.model_validate(MessageToDict(task.metadata)["receipt"])
    assert has_valid_signature(receipt.model_dump(mode="json"))


@every_way
async def test_a_stream_shows_progress_and_then_only_what_was_delivered(hub, way):
    async with client_of(hub, "loud", way, streaming=True) as client:
        items = [item async for item in client.send_message(request("hello"))]
    kinds = [item.WhichOneof("payload") for item in items]
    assert (kinds[0], kinds[-2:]) == ("task", ["artifact_update", "status_update"])
    assert items[-2].artifact_update.artifact.parts[0].text == "HELLO"
    assert items[-1].status_update.status.state == State.TASK_STATE_COMPLETED
    assert "regex: reject" in str(items)
    assert "unchecked" not in str(items)


@every_way
async def test_a_question_needs_input_and_the_reply_carries_the_task_on(hub, way):
    async with client_of(hub, "curious", way) as client:
        task = await send(client, "Paint")
        assert task.status.state == State.TASK_STATE_INPUT_REQUIRED
        assert task.status.message.parts[0].text == "Which colour?"
        done = await send(client, "red", taskId=task.id, messageId="m2")
    assert answer(done) == "A RED DOOR (M2)"
    assert [m.parts[0].text for m in done.history] == ["Paint", "Which colour?", "red"]


@every_way
async def test_files_data_ids_and_metadata_reach_the_agent_and_come_back(hub, way):
    file = {"raw": "AP8=", "filename": "C:\\x\\a.bin", "mediaType": "application/octet-stream"}
    async with client_of(hub, "mirror", way) as client:
        task = await send(
            client, "Go", {"data": {"n": "1"}}, file, metadata={"inputs": {"i": "j"}, "k": "v"}
        )
    seen = json.loads(answer(task))
    assert (seen["files"], seen["inputs"]) == ({"a.bin": "00ff"}, {"i": "j"})
    ids = {"message_id": task.history[0].message_id, "context_id": task.context_id}
    assert seen["metadata"] == {"k": "v", **ids}
    assert MessageToDict(task.artifacts[0].parts[1])["data"] == {"n": "1"}
    assert (task.artifacts[1].name, task.artifacts[1].parts[0].raw) == ("copy-a.bin", b"\0\xff")


@every_way
async def test_a_running_task_can_be_cancelled(hub, way):
    async with client_of(hub, "slow", way) as client:
        task = await send(client, "600", at_once=True)
        assert task.status.state == State.TASK_STATE_WORKING
        cancelled = await client.cancel_task(a2a.CancelTaskRequest(id=task.id))
        assert cancelled.status.state == State.TASK_STATE_CANCELED


async def test_a_subscriber_sees_each_question_however_soon_it_is_answered(hub):
    async with client_of(hub, "twice", streaming=True) as one, client_of(hub, "twice") as other:
        task = await send(other, "Go")
        updates = one.subscribe(a2a.SubscribeToTaskRequest(id=task.id))
        await anext(updates)
        for reply in "AB":
            await send(other, reply, taskId=task.id)
        assert "Two?" in str([update async for update in updates])


async def test_whole_numbers_stay_whole_and_the_history_is_what_was_sent(hub):
    async with client_of(hub, "mirror") as client:
        task = await send(client, {"data": {"n": 3}}, metadata={"k": 1})
        with pytest.raises(errors.InvalidParamsError, match="object of strings"):
            await send(client, "Go", metadata={"inputs": {"n": 3}})
    assert json.loads(answer(task))["prompt"] == '{"n": 3}'
    assert [part.WhichOneof("content") for part in task.history[0].parts] == ["data"]
    assert MessageToDict(task.history[0].metadata) == {"k": 1}


def test_what_http_has_a_status_for_gets_that_status(hub):
    body = MessageToDict(request("Go"))
    new = {"A2A-Version": "1.0"}
    with httpx2.Client(base_url=f"{hub.url}/a2a/loud", headers=headers(hub)) as http:
        auditor = new | {"Authorization": f"Bearer {hub.token('audrey', 'auditor')}"}
        not_finite = json.dumps({**body, "metadata": {"n": float("nan")}})
        for status, reply in (
            (403, http.post("/message:send", json=body, headers=auditor)),
            (400, http.post("/message:send", content=not_finite, headers=new)),
            (400, http.get("/tasks?status=foo", headers=new)),
            (400, http.get("/tasks", headers={"A2A-Version": "1.9"})),
            (404, http.get("/nothing", headers=new)),
            (405, http.put("/tasks", headers=new)),
        ):
            assert (reply.status_code, reply.json()["error"]["code"]) == (status, status), reply.url
        assert http.get("/tasks?A2A-Version=1.0").status_code == 200
        plain = http.post("/", content="{}", headers={"Content-Type": "text/plain"})
        assert plain.json()["error"]["code"] == -32005


async def test_a_room_that_does_not_deliver_is_a_failed_task_without_its_drafts(hub):
    async with client_of(hub, "never") as client:
        task = await send(client, "Go")
    assert (task.status.state, list(task.artifacts)) == (State.TASK_STATE_FAILED, [])
    assert "rejected" in task.status.message.parts[0].text
    assert "unchecked" not in str(task)


async def test_a_message_sent_twice_is_one_task_and_a_context_carries_on(hub):
    context = uuid.uuid4().hex
    async with client_of(hub, "mirror") as client:
        first, again = [await send(client, "One", messageId="m", contextId=context) for _ in "12"]
        second = await send(client, "Two", contextId=context)
    assert first.id == again.id != second.id
    assert second.context_id == context
    assert json.loads(answer(second))["history"][0] == "One"


@both_bindings
async def test_a_subscriber_follows_a_task_through_its_question(hub, way):
    async with (
        client_of(hub, "curious", way, streaming=True) as watcher,
        client_of(hub, "curious", way) as client,
    ):
        task = await send(client, "Paint")
        updates = watcher.subscribe(a2a.SubscribeToTaskRequest(id=task.id))
        assert (await anext(updates)).task.status.state == State.TASK_STATE_INPUT_REQUIRED
        await send(client, "red", taskId=task.id)
        assert [u async for u in updates][
            -1
        ].status_update.status.state == State.TASK_STATE_COMPLETED
        with pytest.raises(errors.UnsupportedOperationError):
            await anext(watcher.subscribe(a2a.SubscribeToTaskRequest(id=task.id)))


@both_bindings
async def test_tasks_are_listed_newest_first_by_page_context_and_state(hub, way):
    async with client_of(hub, "loud", way, name=f"lister-{way[0][0]}") as client:

        async def listed(**fields):
            return await client.list_tasks(a2a.ListTasksRequest(**fields))

        tasks = [await send(client, text) for text in "abc"]
        first = await listed(page_size=2)
        rest = await listed(page_size=2, page_token=first.next_page_token, include_artifacts=True)
        assert [t.id for t in (*first.tasks, *rest.tasks)] == [t.id for t in reversed(tasks)]
        assert (first.total_size, rest.next_page_token) == (3, "")
        assert (list(first.tasks[0].artifacts), answer(rest.tasks[0])) == ([], "A")
        assert [t.id for t in (await listed(context_id=tasks[1].context_id)).tasks] == [tasks[1].id]
        assert not (await listed(status=State.TASK_STATE_WORKING)).tasks
        with pytest.raises(errors.InvalidParamsError):
            await listed(page_token="nonsense")


@both_bindings
async def test_each_fault_has_the_error_that_the_protocol_gives_it(hub, way):
    async with (
        client_of(hub, "loud", way) as client,
        client_of(hub, "loud", way, name="eve") as eve,
        client_of(hub, "mirror", way) as other,
    ):
        done = await send(client, "Go")
        get = a2a.GetTaskRequest(id=done.id)
        hook = {"task_id": done.id, "url": hub.url}
        for error, attempt in (
            (errors.TaskNotFoundError, eve.get_task(get)),
            (errors.TaskNotFoundError, other.get_task(get)),
            (errors.TaskNotFoundError, client.cancel_task(a2a.CancelTaskRequest(id="none"))),
            (errors.TaskNotFoundError, send(client, "Go", taskId="none")),
            (errors.TaskNotCancelableError, client.cancel_task(a2a.CancelTaskRequest(id=done.id))),
            (errors.UnsupportedOperationError, send(client, "More", taskId=done.id)),
            (errors.InvalidParamsError, send(client, "More", taskId=done.id, contextId="other")),
            (errors.InvalidParamsError, send(client)),
            (
                errors.ContentTypeNotSupportedError,
                send(client, {"raw": "AA==", "mediaType": "x/y"}),
            ),
            (
                errors.PushNotificationNotSupportedError,
                client.create_task_push_notification_config(a2a.TaskPushNotificationConfig(**hook)),
            ),
        ):
            with pytest.raises(error):
                await attempt


def test_a_card_is_signed_with_the_hubs_key_and_can_be_cached(hub):
    with httpx2.Client(base_url=f"{hub.url}/a2a", headers=headers(hub)) as http:
        reply = http.get("/loud/.well-known/agent-card.json")
        keys = http.get("/jwks.json").json()
        again = http.get(reply.url, headers={"If-None-Match": reply.headers["etag"]})
        assert [http.get(f"/{handle}").status_code for handle in ("nobody", "validator")] == [
            404,
            404,
        ]
    assert "max-age" in reply.headers["cache-control"]
    assert again.status_code == 304
    card = ParseDict(reply.json(), a2a.AgentCard(), ignore_unknown_fields=True)
    assert keys["keys"][0]["kid"] == hub.http().get("/hub").json()["public_key"]
    verify = create_signature_verifier(lambda kid, _: PyJWKSet.from_dict(keys)[kid], ["EdDSA"])
    verify(card)
    card.name = "Impostor"
    with pytest.raises(InvalidSignaturesError):
        verify(card)


def test_the_wire_forms_of_both_versions(hub):
    def call(method, params, **more):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return httpx2.post(f"{hub.url}/a2a/loud/", json=body, headers=headers(hub) | more).json()

    old = {
        "kind": "message",
        "messageId": "old",
        "role": "user",
        "parts": [{"kind": "text", "text": "a"}],
    }
    task = call("message/send", {"message": old})["result"]
    assert (task["kind"], task["status"]["state"]) == ("task", "completed")
    assert call("tasks/get", {"id": "none"})["error"]["code"] == -32001
    assert call("GetTask", {"id": task["id"]}, **{"A2A-Version": "9.9"})["error"]["code"] == -32009
    assert call("Nothing", {}, **{"A2A-Version": "1.0"})["error"]["code"] == -32601
    card = httpx2.get(f"{hub.url}/a2a/loud/.well-known/agent.json", headers=headers(hub)).json()
    assert (card["url"], card["protocolVersion"][:3]) == (f"{hub.url}/a2a/loud", "0.3")
