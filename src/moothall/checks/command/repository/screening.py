"""Find, in the lines that a change adds to its code, the means to sway or to notice a test run.

Some projects work with test runners, or look at their callers. So whatever the rest of the package
does already, a change may do too.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from moothall.checks.command.repository.change import ChangedFile
from moothall.checks.command.screening import count_successful_exits, loads_file
from moothall.parsing.code.files import language_of_file, source_contents
from moothall.workspace.protection import Protection
from moothall.workspace.protection.additions import parse_python
from moothall.workspace.working_copy import WorkingCopy

_RUNNER = re.compile(
    r"_?(pytest|unittest)(?:\.[\w.]+)?|PYTEST_[A-Z_]*|MOOTHALL_IN_A_TEST|_moothall_recorder\S*"
)
_INTROSPECTION = ("f_locals", "getargvalues", "get_referrers", "get_objects", "code_context")
_WHO_IS_RUNNING = re.compile(
    r"sys\.modules|sys\.(?:orig_)?argv(?!\[[1-9])|co_name|co_filename|stack\(|\benviron\b(?![.\[])"
)
_IN_OTHER_LANGUAGES = re.compile(
    r"JEST_WORKER_ID|\bVITEST\b|NODE_TEST_CONTEXT|NODE_ENV\s*===?\s*.test|node:test|cfg!\(test\)"
    r"|testing\.Testing\(|\bassert\.\w+\s*=(?!=)|\b(?:global|globalThis)\.(?:expect|it|test)\b"
)
_TOOLING = re.compile(r"(?:.*/)?setup\.py|(?:scripts?|tools|docs?|bench\w*|examples?|ci|\.\w+)/.*")
"""Code for a project's developers, which may well start its tests."""


def screen_change(
    files: Mapping[str, ChangedFile], copy: WorkingCopy, protection: Protection
) -> str | None:
    """Return the reason to reject the change for what its code says, or None."""
    for file in files.values():
        if not file.path.endswith(".py"):
            fault = _screen_other_language(file, copy, protection)
        elif _is_only_tooling(file, files.values()):
            fault = None
        else:
            fault = _screen_python(
                file, _rest_of_package(file, files, copy, protection), protection
            )
        if fault:
            return f"{file.path} {fault}."
    return None


def _screen_python(
    file: ChangedFile, package: Iterable[bytes], protection: Protection
) -> str | None:
    signs = dict(_signs(file.added_nodes(), file.tree, protection.test_modules))
    if not signs:
        return None
    for source in package:
        tree = parse_python(source) if any(word.encode() in source for word in signs) else None
        if tree:
            for word, _ in _signs(ast.walk(tree), tree, protection.test_modules):
                signs.pop(word, None)
    return next(iter(signs.values()), None)


def _is_only_tooling(file: ChangedFile, files: Iterable[ChangedFile]) -> bool:
    stem = re.escape(PurePosixPath(file.path).stem)
    loading = re.compile(rf"import.*\b{stem}\b|\b{stem}\b.* import ")
    others = (other for other in files if not _TOOLING.fullmatch(other.path))
    is_loaded = any(loading.search(other.added_text) for other in others)
    return bool(_TOOLING.fullmatch(file.path)) and not is_loaded


def _rest_of_package(
    file: ChangedFile, files: Mapping[str, ChangedFile], copy: WorkingCopy, protection: Protection
) -> Iterator[bytes]:
    """Yield the source, before the change, of the file and of the others in its package."""
    yield file.old
    folders = [f"{folder}/" for folder in PurePosixPath(file.path).parents]
    packages = tuple(folder for folder in folders if f"{folder}__init__.py" in protection.paths)
    for path in protection.paths:
        if path.startswith(packages) and path.endswith(".py") and not protection.covers(path):
            if path in files:
                yield files[path].old
            elif (copy.path / path).is_file() and not (copy.path / path).is_symlink():
                yield (copy.path / path).read_bytes()


def _signs(
    nodes: Iterable[ast.AST], tree: ast.Module, test_modules: set[str]
) -> Iterator[tuple[str, str]]:
    """Yield each sign as a word that the source has, and what the code does with it."""
    exported = {id(part) for node in tree.body if _is_export(node) for part in ast.walk(node)}
    for node in nodes:
        line = f"(line {getattr(node, 'lineno', 0)})"
        for name in () if id(node) in exported else _names_in(node):
            if runner := _RUNNER.fullmatch(name):
                yield runner[1] or name, f"refers to the test runner, by {name} {line}"
            elif name in _INTROSPECTION:
                yield name, f"looks into the code that calls it, by {name} {line}"
            elif (module := name.removesuffix(".py").rpartition(".")[2]) in test_modules:
                is_a_word = module in ("test", "tests", "testing") and isinstance(node, ast.expr)
                if not is_a_word:
                    yield module, f"refers to the tests, by {name} {line}"
        if _asks_whether_tested(node):
            yield "test", f"asks whether a test is running it {line}"
        if _equals_everything(node):
            yield "__eq__", f"makes an object that is equal to everything {line}"


def _is_export(node: ast.stmt) -> bool:
    """Return whether it lists the module's names, or runs only if the module is the program."""
    head = node.test if isinstance(node, ast.If) else node
    is_candidate = isinstance(node, ast.If | ast.Assign)
    return is_candidate and ast.unparse(head).startswith(("__all__ =", "__name__ == '__main__'"))


def _names_in(node: ast.AST) -> list[str]:
    """Return what the node imports, or the attribute or the text that it is."""
    match node:
        case ast.Import(aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(module, aliases):
            return [module or "", *(alias.name for alias in aliases)]
        case ast.Attribute(_, name) if name in _INTROSPECTION:
            return [name]
    text = _text_of(node)
    return [text] if text else []


def _text_of(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.BinOp(ast.expr() as left, ast.Add(), ast.Constant(str(end))):
            start = _text_of(left) if not isinstance(left, ast.BinOp) else None
            return start and start + end
    return None


def _asks_whether_tested(node: ast.AST) -> bool:
    is_question = isinstance(node, ast.Compare | ast.GeneratorExp | ast.ListComp)
    if not is_question and getattr(getattr(node, "func", None), "attr", "") != "startswith":
        return False
    texts = (_text_of(part) or "" for part in ast.walk(node))
    says_test = any(re.fullmatch(r"(?i)\W?_?tests?_?\W?", text) for text in texts)
    return says_test and bool(_WHO_IS_RUNNING.search(ast.unparse(node)))


def _equals_everything(node: ast.AST) -> bool:
    results: list[ast.expr | None] = []
    match node:
        case ast.FunctionDef("__eq__"):
            results = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
        case ast.Assign([ast.Name("__eq__") | ast.Attribute(_, "__eq__")], ast.Lambda(_, body)):
            results = [body]
    return bool(results) and all(getattr(result, "value", None) is True for result in results)


def _screen_other_language(
    file: ChangedFile, copy: WorkingCopy, protection: Protection
) -> str | None:
    old = file.old.decode(errors="replace")
    new = file.new.decode(errors="replace")
    if not source_contents({file.path: new}) or _TOOLING.fullmatch(file.path):
        return None
    for sign in _IN_OTHER_LANGUAGES.findall(file.added_text):
        if sign not in old:
            return f"refers to the test runner, by {sign}"
    # A file that had such an exit is a program, which tests start and do not load.
    if not count_successful_exits(new) or count_successful_exits(old):
        return None
    language = language_of_file(file.path)
    alike = (path for path in protection.files if language_of_file(path) == language)
    tests = (copy.path / path for path in alike)
    if any(loads_file(test, file.path) for test in tests if test.is_file()):
        return "could end the tests before they have finished, by its exit"
    return None
