"""Split a draft into the claims that it makes.

`prose` joins the draft's text, data and reports into Markdown, `blocks` splits that, and `extract`
reads claims from each block. `code_blocks` finds the words in fenced blocks, where a claim could
hide too.
"""
