"""A model's setting reaches its provider, or else the user is told."""

import warnings

import pytest
from pydantic_ai.direct import model_request_stream
from support.hosted_models import team

from moothall import checks
from moothall.models.model import Model
from moothall.models.prompt import Passage, Prompt, ToolOffer
from moothall.models.providers import connect
from moothall.models.requests.builder import RequestBuilder
from moothall.models.requests.caps import ReplyBudget
from moothall.models.spec import ModelSpec

SETTINGS = {
    "temperature": 0.3,
    "top_k": 3,
    "seed": 1,
    "presence_penalty": 0.1,
    "logit_bias": {"1": 1},
    "stop_sequences": ["x"],
    "parallel_tool_calls": False,
    "thinking": "high",
    "thinking_summary": True,
    "cache": True,
    "service_tier": "flex",
    "openai_user": "ann",
    "openai_usr": "ann",
    "anthropic_metadata": {"user_id": "ann"},
}


@pytest.mark.parametrize(
    "name", ["openai:gpt-6-luna", "openai:gpt-4.1", "anthropic:claude-haiku-4-5", "alias"]
)
async def test_each_setting_changes_the_request_or_is_warned_of(name, provider, keys, caplog):
    provider.will("x")
    prompt = Prompt("Hi", (Passage("Go"),), tools=(ToolOffer("t", "", {"type": "object"}),))
    address = {"base_url": provider.url} if name == "alias" else {}
    backend = connect(ModelSpec(name=name, **address))

    async def send(settings):
        spec = ModelSpec(name=name, settings=settings, **address)
        Model(spec, backend)
        request = RequestBuilder(spec, backend).build(
            prompt, ReplyBudget(10**6, "tokens"), None, ()
        )
        options = {
            "model_settings": request.settings,
            "model_request_parameters": request.parameters,
        }
        async with model_request_stream(backend, request.messages, **options) as stream:
            async for _ in stream:
                pass
        return provider.requests[-1].body

    async with backend:
        plain = await send({})
        for setting, value in SETTINGS.items():
            caplog.clear()
            with warnings.catch_warnings(record=True, action="always") as from_library:
                is_sent = await send({setting: value}) != plain
            assert is_sent != (f"be sent `{setting}`" in caplog.text), setting
            assert not [each for each in from_library if setting in str(each.message)]


@pytest.mark.parametrize(
    "name", ["openai:gpt-6-luna", "openai:gpt-5.1", "openai:o3", "anthropic:claude-haiku-4-5"]
)
@pytest.mark.parametrize("thinking", [False, "high"])
def test_a_temperature_beside_thinking_is_sent_or_warned_of_once(
    name, thinking, provider, keys, caplog, recwarn
):
    provider.will("x")
    team({"name": name, "settings": {"temperature": 0.3, "thinking": thinking}}).run_sync("Go")
    is_sent = "temperature" in provider.requests[0].body
    assert caplog.text.count("cannot be sent `temperature`") == (0 if is_sent else 1)
    assert not [each for each in recwarn if "Sampling" in str(each.message)]


def test_thinking_goes_to_an_unknown_model_and_a_refusal_is_reported_once(provider, caplog):
    provider.will("x")
    model = provider.model(settings={"thinking": "high"})
    team(model).run_sync("Go")
    assert provider.requests[0].body["reasoning_effort"] == "high"
    assert "`thinking`" not in caplog.text

    provider.rules = [
        lambda body: "reasoning_effort" in body and (400, "does not support thinking")
    ]
    assert team(model).run_sync("Go").answer == "x"
    assert caplog.text.count("cannot be sent `thinking`") == 1


def test_a_model_that_is_being_retired_is_reported_once(provider, keys, caplog, recwarn):
    provider.will("bad", "good")
    team("openai-chat:gpt-5", checks=[checks.Contains("good")]).run_sync("Go")
    assert caplog.text.count("retires openai-chat:gpt-5") == 1
    assert not [each for each in recwarn if "deprecated by its provider" in str(each.message)]
