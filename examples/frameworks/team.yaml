# Agents of three frameworks, in three processes, in one room. `make test-frameworks` builds both
# environments. With OPENAI_API_KEY set, start a hub, and export the two variables that it prints:
#
#   export PATH=$PWD/build/frameworks/bin:$PATH
#   moothall serve
#   moothall join examples/frameworks/researcher.py:researcher
#   moothall join examples/frameworks/writer.py:writer --interpreter build/crewai
#   moothall join examples/frameworks/editor.py:editor
#   moothall run examples/frameworks "Why are there tides?"
name: explainer
agents:
  researcher: {hub: researcher}
  writer: {hub: writer}
  editor: {hub: editor}
steps:
  research: {agent: researcher, on_pass: write}
  write: {agent: writer, instruction: Turn these notes into one paragraph., on_pass: edit}
  edit: {agent: editor, instruction: Cut this to at most 60 words., on_pass: done}
checks:
  - max_words: 60
