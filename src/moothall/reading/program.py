"""Which of a reply's blocks make up its Python program."""

import ast
import re

from moothall.reading import bindings
from moothall.reading.blocks import Block
from moothall.reading.redefining import written_definitions

_EXAMPLE = re.compile(r"(?i)(?:^|_)(?:tests?|examples?|demo|usage)(?:_|$)|^Test")


def is_example_name(name: str) -> bool:
    """Whether a function or a file is called what tests and demonstrations are."""
    return bool(_EXAMPLE.search(name))


def python_program(blocks: list[Block], goal: str) -> list[Block]:
    """The blocks that define the Python program, without examples and replaced versions."""
    python = [block for block in blocks if block.language in ("py", "")]
    if not any(map(functions_of, python)):
        python = [block for block in blocks if block.defines]  # under a wrong tag
    defining = [block for block in python if functions_of(block)]
    if not defining:
        return []
    asked_for = set(re.findall(r"\w+", goal)) - {"main"}
    first = next((block for block in defining if not _is_a_test(block, asked_for)), defining[0])

    chosen = [first]
    for block in python:
        if block is not first and _belongs(block, chosen, asked_for):
            chosen = sorted([*chosen, block], key=lambda each: each.number)
    return [block for place, block in enumerate(chosen) if not _is_obsolete(block, chosen, place)]


def is_replaced(block: Block, later: list[Block]) -> bool:
    """Whether one of the later blocks binds a name that this one defines."""
    names = functions_of(block)
    if block.tree and names:
        names = bindings.interface(block.tree) - bindings.imported_modules(block.tree)
    for other in later:
        if other.tree and names & {name for name, _ in bindings.changes(other.tree)}:
            return True
    return False


def functions_of(block: Block) -> set[str]:
    """The functions and classes that it defines, lambdas and broken ones included."""
    if block.tree is None:
        is_python = block.language == "py" and not block.code.startswith(">>> ")
        return written_definitions(block.code, is_python=True) if is_python else set()
    if block.defines:
        return block.defines
    return written_definitions(block.code, is_python=True) & bindings.interface(block.tree)


def _belongs(block: Block, program: list[Block], asked_for: set[str]) -> bool:
    defined = set[str]().union(*(each.defines for each in program))
    if block.tree is None:  # the author is best served by its syntax error
        return bool(functions_of(block) & asked_for - defined) and block.language == "py"
    if _is_a_test(block, asked_for) or bindings.is_part_of_a_function(block.tree):
        return False
    trees = [each.tree for each in program if each.tree]
    bound = {name for tree in trees for name, _ in bindings.changes(tree)}
    needed = {name for tree in trees for name in bindings.needed_names(tree)} - bound
    binds = {name for name, _ in bindings.changes(block.tree)}
    if _new_definitions(block.tree, trees) & ((defined | asked_for) - {"main"} | needed):
        return True
    if bindings.does_something(block.tree) or bindings.borrowed_names(block.tree) & defined:
        return False
    if not block.defines and bindings.needed_names(block.tree) & defined:
        return False  # it calls the program, as in `result = f(1)`
    return bool(block.defines or binds & needed) or block.number < program[0].number


def _is_obsolete(block: Block, program: list[Block], place: int) -> bool:
    """Later blocks define all that it does, and none needs anything else from it."""
    later = program[place + 1 :]
    redefined = set[str]().union(*(each.defines for each in later))
    own = functions_of(block)
    if not own or not own <= redefined:
        return False
    binds = {name for name, _ in bindings.changes(block.tree)} if block.tree else set()
    others = (each.tree for each in program if each.tree and each is not block)
    return not any(bindings.needed_names(tree) & binds - own for tree in others)


def _is_a_test(block: Block, asked_for: set[str]) -> bool:
    if block.defines & asked_for:
        return False
    return bool(block.defines) and all(map(is_example_name, block.defines))


def _new_definitions(block: ast.Module, program: list[ast.Module]) -> set[str]:
    """An example may repeat a function unchanged, which makes it no new version."""
    known = {ast.dump(statement) for tree in program for statement in tree.body}
    fresh = [statement for statement in block.body if ast.dump(statement) not in known]
    return bindings.definitions(ast.Module(fresh, []))
