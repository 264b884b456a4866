"""Decide whether a file of tests has only gained new ones, with all that it had left as it was."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import TypeVar

T = TypeVar("T")

_OTHER_CODE = re.compile(r"\.(?:[cm]?[jt]sx?|go|rs|rb|java|kt|php|cs|swift|c|cc|cpp|exs|dart)$")
_SNAPSHOTS = (".snap", ".ambr")
_AFFECTS_OTHERS = re.compile(
    r"(?i)pytest_.*|pytestmark|__\w+__|(?:async)?(?:set|tear)_?(?:up|down).*|load_tests|run"
    r"|assert[A-Z]\w*|fail|failureException|\*"
)
"""Names that a runner applies to the tests that are there, and the star, which may be any name."""
_IMPORT_LINE = re.compile(r"\s*(?:import|use|using|#include)\b|.*\brequire\(")
_DECLARATION = re.compile(
    r"(?m)^\s*(?:(?:export|async|pub|public|private|static) )*(?:it|test|describe|context|func|fn"
    r"|def|function|class|const|void|import|use|using|require|assert\w*|expect|TEST\w*|@\w+|#\[|//"
    r'|\[(?:Fact|Test)|#include|"[\w/]+"$|\w+,$|\{.*\},$)'
)
_SILENCES_OTHERS = re.compile(
    r"\.only\b|\b(?:fit|fdescribe|TestMain|beforeEach|beforeAll)\b|\bexit\(|\.mock\(|#!\[cfg"
    r"|\A\s*(?:return\b|t\.Skip|this\.skip|skip\b)|(?:@Disabled|@Ignore|#\[ignore).*\s*\Z"
)


def only_adds_tests(path: str, old: bytes, new: bytes) -> bool:
    """Return whether the new content is the old with further tests, and what those need."""
    if path.endswith(".py"):
        return _python_only_adds(old, new)
    before, after = (content.decode(errors="replace").splitlines() for content in (old, new))
    if path.endswith(_SNAPSHOTS):
        return _extras(before, after, str.__eq__) is not None
    return bool(_OTHER_CODE.search(path)) and _lines_only_add(before, after)


def inline_tests(path: str, content: bytes) -> bytes:
    """Return the tests at the end of a source file, where Rust keeps them."""
    start = re.search(rb"#\[cfg\(test\)\]\s*mod \w+ \{", content) if path.endswith(".rs") else None
    return content[start.start() :] if start else b""


def parse_python(source: bytes) -> ast.Module | None:
    """Return the file's syntax tree, or None if this Python cannot read it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _lines_only_add(old: list[str], new: list[str]) -> bool:
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        added = "\n".join(new[new_start:new_end])
        if kind == "equal":
            continue
        for line in filter(str.strip, old[start:end]):  # an import may gain names
            has_its_words = set(re.findall(r"\w+", line)) <= set(re.findall(r"\w+", added))
            if not (_IMPORT_LINE.match(line) and has_its_words):
                return False
        if _SILENCES_OTHERS.search(added) or added.count("/*") > added.count("*/"):
            return False
        if added.strip() and not _DECLARATION.search(added):
            return False
    return True


def _python_only_adds(old: bytes, new: bytes) -> bool:
    before = parse_python(old)
    after = parse_python(new)
    if before is None:  # it may be written for a later Python
        return _lines_only_add(*(text.decode(errors="replace").splitlines() for text in (old, new)))
    if after is None:
        return False
    used = {node.id for node in ast.walk(before) if isinstance(node, ast.Name)}
    shared = used - {name for node in ast.walk(before) for name in _locals_of(node)}
    return _scope_only_adds(before.body, after.body, shared)


def _locals_of(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif isinstance(node, ast.Import | ast.ImportFrom):
        yield from _names_bound(node)


def _scope_only_adds(old: list[ast.stmt], new: list[ast.stmt], used: set[str]) -> bool:
    """Compare the statements of a module or a class. No new one may take a name that is in use."""
    old_imports, old_rest = _split_imports(old)
    new_imports, new_rest = _split_imports(new)
    extras = _extras(old_rest, new_rest, _is_kept)
    if extras is None or not old_imports.keys() <= new_imports.keys():
        return False
    taken = used | {name for statement in old for name in _names_bound(statement)}
    imported = [new_imports[key] for key in new_imports.keys() - old_imports.keys()]
    defined = [name for statement in extras for name in _names_bound(statement)]
    if any(name in taken or _AFFECTS_OTHERS.fullmatch(name) for name in (*imported, *defined)):
        return False
    return all(map(_is_definition, extras))


def _split_imports(body: list[ast.stmt]) -> tuple[dict[str, str], list[ast.stmt]]:
    """Return the name that each import binds, by what it imports, and the other statements."""
    imports = {}
    rest = []
    for statement in body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            source = f"{getattr(statement, 'level', '')} {getattr(statement, 'module', '')}"
            for alias in statement.names:
                imports[f"{source} {alias.name} {alias.asname}"] = alias.asname or alias.name
        else:
            rest.append(statement)
    return imports, rest


def _names_bound(statement: ast.AST) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
        case ast.Name(name, ast.Store()):
            return [name]
    return [name for child in ast.iter_child_nodes(statement) for name in _names_bound(child)]


def _is_definition(statement: ast.AST) -> bool:
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return not any("autouse" in ast.unparse(each) for each in statement.decorator_list)
        case ast.Assign(targets):
            return all(isinstance(target, ast.Name | ast.Tuple) for target in targets)
        case ast.If() | ast.Try() | ast.ExceptHandler():
            inner = ast.iter_child_nodes(statement)
            return all(_is_definition(each) for each in inner if not isinstance(each, ast.expr))
    harmless = ast.ClassDef | ast.AnnAssign | ast.Import | ast.ImportFrom | ast.Assert | ast.Pass
    return isinstance(statement, harmless)


def _is_kept(old: ast.stmt, new: ast.stmt) -> bool:
    """Return whether the new statement is the old one, with at most more cases or more asserts."""
    if type(old) is not type(new) or getattr(old, "name", "") != getattr(new, "name", ""):
        return False
    if isinstance(old, ast.ClassDef) and isinstance(new, ast.ClassDef):
        return _has_same_head(old, new) and _scope_only_adds(old.body, new.body, set())
    if isinstance(old, ast.FunctionDef | ast.AsyncFunctionDef):
        assert isinstance(new, type(old))
        body = new.body[: len(old.body)] if old.name.startswith("test") else new.body
        return _has_same_head(old, new) and _dumps(old.body) == _dumps(body)
    if isinstance(old, ast.Assign) and isinstance(new, ast.Assign):
        is_for_runner = any(map(_AFFECTS_OTHERS.fullmatch, _names_bound(old)))
        if _dumps(old.targets) == _dumps(new.targets) and not is_for_runner:
            return _has_more_rows(old.value, new.value)
    return ast.dump(old) == ast.dump(new)


def _has_same_head(
    old: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef,
    new: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef,
) -> bool:
    def rest_of_head(node: ast.AST) -> list[str]:
        parts = [*getattr(node, "bases", ()), *getattr(node, "keywords", ())]
        return _dumps([getattr(node, "args", ast.Pass()), *parts])

    decorators = _extras(old.decorator_list, new.decorator_list, _has_more_rows)
    return decorators == [] and rest_of_head(old) == rest_of_head(new)


def _has_more_rows(old: ast.expr, new: ast.expr) -> bool:
    """Return whether they are the same, but for further rows in a table or in `parametrize`."""
    match old, new:
        case (ast.List(rows), ast.List(more)) | (ast.Tuple(rows), ast.Tuple(more)):
            return _extras(_dumps(rows), _dumps(more), str.__eq__) is not None
        case ast.Call(ast.Attribute(_, "parametrize")), ast.Call(ast.Attribute(_, "parametrize")):
            assert isinstance(old, ast.Call)
            assert isinstance(new, ast.Call)
            before, after = ([*call.args, *(k.value for k in call.keywords)] for call in (old, new))
            return _extras(before, after, _has_more_rows) == []
    return ast.dump(old) == ast.dump(new)


def _dumps(nodes: Sequence[ast.AST]) -> list[str]:
    return [ast.dump(node) for node in nodes]


def _extras(old: Sequence[T], new: Sequence[T], is_kept: Callable[[T, T], bool]) -> list[T] | None:
    """Return what the new sequence has besides the old one, or None if it lacks any of that."""
    extras = []
    kept = 0
    for item in new:
        if kept < len(old) and is_kept(old[kept], item):
            kept += 1
        else:
            extras.append(item)
    return extras if kept == len(old) else None
