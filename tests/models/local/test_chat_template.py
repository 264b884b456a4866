"""A model's own chat template is used, and completed if it never writes a tool call out."""

import gguf

from moothall.models.local.chat_template import load_template, writes_tool_calls

MESSAGES = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}"


def template_of(tmp_path, text):
    writer = gguf.GGUFWriter(tmp_path / "m.gguf", "llama")
    writer.add_chat_template(text)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return load_template(tmp_path / "m.gguf")


def test_a_template_that_knows_no_tools_is_left_as_it_is(tmp_path):
    template = template_of(tmp_path, MESSAGES)
    assert template == MESSAGES
    assert not writes_tool_calls(template)


def test_a_template_that_only_tells_how_to_call_a_tool_is_made_to_write_calls_out(tmp_path):
    given = f"Use <tool_call>.\n{MESSAGES}"
    template = template_of(tmp_path, given)
    assert template.endswith(given)
    assert writes_tool_calls(template)
