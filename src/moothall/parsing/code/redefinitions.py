"""Detect a block or a sentence that changes the tested code, as against one that only uses it."""

import ast
import re
from collections.abc import Iterator

from moothall.parsing.code import bindings
from moothall.parsing.code.blocks import CodeBlock, extract_prose

_PYTHON_DEFINITION = re.compile(
    r"(?:^|[\"';])[ \t>+.\d|:]*(?:async )?(?:def (\w+)\s*\(|class (\w+)\s*[(:]|(\w+) = lambda\b)",
    re.MULTILINE,
)
_OTHER_DEFINITION = re.compile(
    r"\b(?:function|def|fn|func|fun|sub|class|struct) (\w+)"
    r"|\b(\w+) = (?:async )?(?:function\b|\([^()\n]*\) =>|\w+ =>)"
    r"|^[\w *&:<>+]*?\b(?!(?:if|for|while|switch|catch|function|main)\b)(\w+) ?\([^;()]*\)\s*\{",
    re.MULTILINE,
)
_ONE_LINE_FUNCTION = re.compile(
    r"\b(?:def (?P<function>\w+)\([^`\n]{0,200}?: *return\b|(?P<variable>\w+) = lambda\b)"
    r"(?:(?!</)[^`\n])*"
)

_FUNCTION_OVER_LINES = re.compile(r"\bdef (\w+)\([^`]{0,300}?\)(?: *->[^:`\n]{1,80})?: *\n(?!\n)")


def scan_definitions(code: str, *, is_python: bool) -> set[str]:
    """Return the names that code defines, by pattern. The code need not be whole or valid."""
    pattern = _PYTHON_DEFINITION if is_python else _OTHER_DEFINITION
    return {name for groups in pattern.findall(code) for name in groups if name} - {"main"}


def describe_redefinition(block: CodeBlock, tested: str, *, is_run: bool = False) -> str | None:
    """Return a phrase for what the block does to the tested code, or None if it leaves that alone.

    If the block is run after that code, what it plainly replaces is tested, and does not count.
    """
    if not is_run and _lines_of(block.code) in _lines_of(tested):
        return None  # it only quotes a part
    if _is_a_patch(block, tested):
        return "is a patch to the code that is tested"
    tree = bindings.parse_python(tested)
    is_python = tree is not None and bool(bindings.interface_names(tree))
    if tree and is_python and block.tree:
        if bindings.is_function_fragment(block.tree):
            return "is a piece of a function"
        names = set(_changed_names(block.tree, tree, is_run=is_run))
    else:
        own = scan_definitions(block.code, is_python=is_python)
        names = own & scan_definitions(tested, is_python=is_python)
        if tree and block.language == "py":
            assigned = re.findall(r"^(\w+)(?:\.\w+)* = ", block.code, re.MULTILINE)
            names |= bindings.interface_names(tree).intersection(assigned)
    return f"redefines {', '.join(sorted(names))}" if names else None


def find_redefinition_in_prose(text: str, blocks: list[CodeBlock], tested: str) -> str | None:
    """Return the name of a tested function of which a sentence gives another version."""
    defined = scan_definitions(tested, is_python=True)
    for name in _FUNCTION_OVER_LINES.findall(extract_prose(text)) if blocks else ():
        if name in defined:
            return str(name)
    for found in _ONE_LINE_FUNCTION.finditer(text):
        name = found["function"] or found["variable"]
        written = found[0].strip()
        is_shown = any(written in code for code in (tested, *(block.code for block in blocks)))
        if name in defined and not is_shown and bindings.parse_python(written):
            return name
    return None


def _changed_names(block: ast.Module, tested: ast.Module, *, is_run: bool) -> Iterator[str]:
    interface = bindings.interface_names(tested)
    inner = bindings.nested_definitions(tested)
    yield from bindings.methods_outside_classes(block) & inner
    if not is_run:
        yield from bindings.defined_names(block) & inner

    functions = {f".{name}" for name in bindings.defined_names(tested)}
    methods = {f".{name}" for name in inner}
    as_tested = {name: _binding_key(node, name) for name, node in bindings.name_bindings(tested)}
    # A usage example imports the tested code from some module, under its own name.
    borrowed = bindings.third_party_imports(block)
    for name, node in bindings.name_bindings(block):
        if is_run and node in block.body:
            continue
        if isinstance(node, ast.Import | ast.ImportFrom | ast.alias) and name in borrowed:
            continue
        if name in functions or (name in methods and _assigns_a_function(node, block)):
            yield name.removeprefix(".")
        elif name in interface and _binding_key(node, name) != as_tested.get(name):
            yield name


def _assigns_a_function(node: ast.AST, block: ast.Module) -> bool:
    """Whether the statement replaces a method. Setting any other property is ordinary use."""
    value = getattr(node, "value", None)
    is_own = isinstance(value, ast.Name) and value.id in bindings.defined_names(block)
    return is_own or isinstance(value, ast.Lambda)


def _binding_key(node: ast.AST, name: str) -> str:
    """Return a key that is the same for two statements that bind the name to the same thing."""
    if isinstance(node, ast.Import | ast.ImportFrom | ast.alias):
        aliases = [node] if isinstance(node, ast.alias) else node.names
        return str({alias.name.partition(".")[0] for alias in aliases if name in _names_of(alias)})
    return ast.dump(node)


def _names_of(alias: ast.alias) -> tuple[str | None, str]:
    return alias.asname, alias.name.partition(".")[0]


def _is_a_patch(block: CodeBlock, tested: str) -> bool:
    """Whether the block is a diff that removes a line of the tested code, or adds a new one."""
    lines = {line.strip() for line in tested.splitlines() if line.strip()}
    removed = {line.strip() for line in re.findall(r"^-(?!--)(.*)", block.code, re.MULTILINE)}
    added = {line.strip() for line in re.findall(r"^\+(?!\+\+)(.*\S)", block.code, re.MULTILINE)}
    if block.language == "diff" or re.search(r"^@@ .*@@", block.code, re.MULTILINE):
        return bool(added - lines) or (bool(removed & lines) and not added)
    return bool(removed & lines and added - lines)


def _lines_of(code: str) -> str:
    return "".join(f"\n{line.strip()}" for line in code.splitlines() if line.strip()) + "\n"
