"""Grammars, in llama.cpp's notation, that hold the local model's reply to a form.

Left to itself, a small model adds prose, second versions and copies of its tests and feedback, and
writes again the file that it last read.
"""

import json
import re

from moothall.models.prompt import Material, Prompt
from moothall.protocol.values import json_text

# Only definitions, imports and constants stand at the top level. A comment there would announce the
# examples that cannot follow, and lead to comments without end.
_ONE_BLOCK = r"""
root ::= "```python\n" (start [^\n]* "\n"{1,3})+ "```"
start ::= "def " | "async def " | "class " | "import " | "from " | [A-Z_]+ " = " | [ \t@)}] | "]"
"""
# Denied a comment, it writes that as a further term of the sum.
_SUMS = r"""
root ::= "```python\n" (name " = " sum comment? "\n"){1,14} "print(" sum ")\n```"
sum ::= term (" "? ("+" | "-" | "*" | "/" | "//" | "%" | "**") " "? term){0,12}
term ::= "-"? ([0-9]{1,15} ("." [0-9]{1,9})? | name | name? "(" sum (", " sum){0,5} ")")
name ::= [a-z_] [a-z0-9_]{0,60}
comment ::= " "? " #" [^\n]*
"""
# Asked for inputs, it writes the function instead.
_CALLS = r"""
root ::= "```python\n" ((name " = ")? name "(" [^\n`#]+ "\n"){1,10} "```"
name ::= [A-Za-z_] [A-Za-z0-9_]*
"""
_FEW_SENTENCES = r"""
root ::= sentence (" " sentence){0,2}
sentence ::= ([^\n.!?`] | "." [a-z0-9] | [A-Z] ".")+ [.!?]
"""
_FEW_LINES = r"""
root ::= line ("\n" line){0,19}
line ::= [^\n]{0,400}
"""
# Without comments, which would take as long to write as the code.
_SCRIPT = r"""
root ::= "```python\n" ([^`#\n] [^`\n]* "\n"){1,40} "```"
"""
_BLOCK = r"""
block ::= ":\n```" [a-z]{1,10} "\n" ([^`\n]* "\n")+ "```"
"""
_ANY_FILES = r"""
root ::= name block ("\n\n" name block){0,3}
name ::= [a-z] [a-z0-9_-]{0,20} "." [a-z]{1,4}
"""
_GRAMMARS_BY_FORM = {
    "python": _ONE_BLOCK,
    "script": _SCRIPT,
    "calls": _CALLS,
    "sums": _SUMS,
    "sentences": _FEW_SENTENCES,
    "note": _FEW_LINES,
}
_REQUESTED_FILE = re.compile(r"\bthe file ([\w./-]+\.\w+)", re.ASCII)


def grammar_for(prompt: Prompt) -> str | None:
    """Return the grammar for the prompt's form, or None for free text or a schema."""
    if prompt.schema:
        return None
    if prompt.form != "files":
        return _GRAMMARS_BY_FORM.get(prompt.form)
    request = " ".join(passage.text for passage in prompt.passages if passage.whole)
    if named := _REQUESTED_FILE.search(request):
        return f"root ::= {json.dumps(named[1])} block{_BLOCK}"
    # Only a prompt that shows a project's files, each under its path, has use for a folder.
    shown = (each for each in prompt.passages if isinstance(each, Material))
    if paths := [each.name for each in shown if each.text.startswith(f"{each.name}\n```")]:
        known = " | ".join(map(json_text, paths))
        return _ANY_FILES.replace("name ::= ", f"name ::= {known} | ") + _BLOCK
    return _ANY_FILES + _BLOCK
