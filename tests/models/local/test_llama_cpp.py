"""llama.cpp itself reads the grammars and the chat template that Moothall gives it."""

import json
import os
import signal
import subprocess
import sys
from typing import get_args

import httpx
import psutil
import pytest
from support.machine import until

from moothall.config.environment import Settings
from moothall.models.local import chat_template, process
from moothall.models.local.grammars import grammar_for
from moothall.models.local.sharing import ServerFolder
from moothall.models.prompt import Material, Passage, Prompt, ReplyForm

TEMPLATE = (
    'Use <tool_call>. Your mode is "/think".'
    "{% for m in messages %}\n{{ m.role }}: {{ m.content }}{% endfor %}"
)
TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
HELLO = {"role": "user", "content": "Hello"}


@pytest.fixture
def llama_cpp(monkeypatch):
    monkeypatch.setattr(chat_template, "_read_template", lambda path: TEMPLATE)
    server = process._find_or_start(TINY, 256, 1)
    headers = {"Authorization": f"Bearer {server.key}"}
    with httpx.Client(
        base_url=server.url.removesuffix("v1"), headers=headers, timeout=120
    ) as client:
        yield client
    for folder in server_folders():
        folder.end_server()


def server_folders():
    return [ServerFolder(path) for path in Settings().home.glob("model-servers/*/*/")]


def use_in_a_process(context=256, keep=60):
    """Return the id of the server that a process has used, once that process has ended."""
    script = f"from {process.__name__} import *; print(asyncio.run(ensure_server(spec)).key)"
    spec = f"ModelSpec(name='local:{TINY}', context={context})"
    command = [sys.executable, "-c", f"import asyncio; {script.replace('spec', spec)}"]
    env = os.environ | {"MOOTHALL_KEEP_MODEL_SECONDS": str(keep)}
    key = subprocess.check_output(command, env=env, text=True).strip()
    addresses = filter(None, (folder.read_address() for folder in server_folders()))
    return next(int(each.process.partition("-")[0]) for each in addresses if each.key == key)


def has_ended(pid):
    return not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_commands_share_a_server_until_it_dies_is_replaced_or_has_long_been_idle():
    first = use_in_a_process()
    assert use_in_a_process() == first

    os.kill(first, signal.SIGKILL)
    until(lambda: has_ended(first))
    second = use_in_a_process()
    assert second != first

    of_another_size = use_in_a_process(context=512, keep=3)
    assert has_ended(second)
    until(lambda: has_ended(of_another_size))
    assert server_folders() == []


def test_a_prompts_beginning_is_not_read_again_after_another_prompt(llama_cpp):
    def tokens_reused(prompt):
        body = {"prompt": prompt, "n_predict": 1}
        return llama_cpp.post("/completion", json=body).json()["timings"]["cache_n"]

    assert tokens_reused("one two three " * 30) == 0
    tokens_reused("Quite another matter. " * 20)
    assert tokens_reused("one two three " * 30 + "four") > 80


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
