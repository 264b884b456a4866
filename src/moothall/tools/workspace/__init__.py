"""The `workspace` tool: a shell, search, reading and exact edits in an author's working copy.

`tool` has its settings, and `actions` what a model can call. `tree` finds and opens the copy's
files, and `text_file` changes one without disturbing its other bytes. Every message here is for a
model, and an error says how to mend the call.
"""
