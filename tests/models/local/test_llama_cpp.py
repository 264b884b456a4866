"""llama.cpp itself reads the grammars and the chat template that Moothall gives it."""

import json
from typing import get_args

import httpx
import pytest

from moothall.models.local import chat_template, process, weights
from moothall.models.local.grammars import grammar_for
from moothall.models.prompt import Material, Passage, Prompt, ReplyForm

TEMPLATE = (
    'Use <tool_call>. Your mode is "/think".'
    "{% for m in messages %}\n{{ m.role }}: {{ m.content }}{% endfor %}"
)
HELLO = {"role": "user", "content": "Hello"}


@pytest.fixture
def llama_cpp(monkeypatch):
    monkeypatch.setattr(chat_template, "_read_template", lambda path: TEMPLATE)
    server = process._start(weights.ensure_weights("HuggingFaceTB/SmolLM2-135M-Instruct"), 256, 1)
    headers = {"Authorization": f"Bearer {server.key}"}
    with httpx.Client(
        base_url=server.url.removesuffix("v1"), headers=headers, timeout=120
    ) as client:
        yield client
    server.process.communicate()


def test_every_grammar_parses(llama_cpp):
    def accepts(grammar):
        body = {"prompt": "Hello", "n_predict": 1, "grammar": grammar}
        return llama_cpp.post("/completion", json=body).is_success

    asks_for_file = Passage("Write the file a/b.py", whole=True)
    shows_file = Material('ü "x".py\n```', name='ü "x".py')
    prompts = [Prompt("", (), form=form) for form in get_args(ReplyForm) if form != "text"]
    prompts += [Prompt("", (each,), form="files") for each in (asks_for_file, shows_file)]
    assert [grammar for grammar in map(grammar_for, prompts) if not accepts(grammar)] == []
    assert not accepts("root ::= (")


def test_the_model_is_shown_its_own_tool_calls(llama_cpp):
    function = {"name": "add", "arguments": json.dumps({"a": 1})}
    call = {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}
    messages = [HELLO, call, {"role": "tool", "content": "2"}]
    prompt = llama_cpp.post("/apply-template", json={"messages": messages}).json()["prompt"]
    assert 'assistant: <tool_call>\n{"name": "add", "arguments": {"a": 1}}\n</tool_call>' in prompt


def test_a_model_with_a_system_prompt_is_asked_for_a_thought_only_if_thinking_is_on(llama_cpp):
    def prompt_for(thinks):
        messages = [{"role": "system", "content": "Be brief."}, HELLO]
        body = {"messages": messages, "chat_template_kwargs": {"enable_thinking": thinks}}
        return llama_cpp.post("/apply-template", json=body).json()["prompt"]

    assert "system: Be brief.\n\nFirst think the question through" in prompt_for(True)
    assert "system: Be brief.user: Hello" in prompt_for(False)
