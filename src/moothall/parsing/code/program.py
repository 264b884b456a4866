"""Choose the blocks of a reply that make up its Python program."""

import ast
import re

from moothall.parsing.code import bindings
from moothall.parsing.code.blocks import CodeBlock
from moothall.parsing.code.redefinitions import scan_definitions

_EXAMPLE = re.compile(r"(?i)(?:^|_)(?:tests?|examples?|demo|usage)(?:_|$)|^Test")


def is_example_name(name: str) -> bool:
    """Whether a function or a file is named like a test or a demonstration."""
    return bool(_EXAMPLE.search(name))


def select_program_blocks(blocks: list[CodeBlock], goal: str) -> list[CodeBlock]:
    """Return the blocks that define the program, without examples and replaced versions."""
    python = [block for block in blocks if block.language in ("py", "")]
    if not any(map(block_definitions, python)):
        python = [block for block in blocks if block.defined_names]  # under a wrong tag
    defining = [block for block in python if block_definitions(block)]
    if not defining:
        return []
    asked_for = set(re.findall(r"\w+", goal)) - {"main"}
    first = next((block for block in defining if not _is_a_test(block, asked_for)), defining[0])

    chosen = [first]
    for block in python:
        if block is not first and _belongs(block, chosen, asked_for):
            chosen = sorted([*chosen, block], key=lambda each: each.number)
    return [block for place, block in enumerate(chosen) if not _is_obsolete(block, chosen, place)]


def is_replaced(block: CodeBlock, later: list[CodeBlock]) -> bool:
    """Whether one of the later blocks binds a name that this one defines."""
    names = block_definitions(block)
    if block.tree and names:
        names = bindings.interface_names(block.tree) - bindings.imported_modules(block.tree)
    return any(other.tree and names & bindings.bound_names(other.tree) for other in later)


def block_definitions(block: CodeBlock) -> set[str]:
    """Return the functions and classes that the block defines, lambdas and broken ones included."""
    if block.tree is None:
        is_python = block.language == "py" and not block.code.startswith(">>> ")
        return scan_definitions(block.code, is_python=True) if is_python else set()
    if block.defined_names:
        return block.defined_names
    return scan_definitions(block.code, is_python=True) & bindings.interface_names(block.tree)


def _belongs(block: CodeBlock, program: list[CodeBlock], asked_for: set[str]) -> bool:
    """Whether the block adds something that the program so far, or the goal, needs."""
    defined = set[str]().union(*(each.defined_names for each in program))
    if block.tree is None:  # the author is best served by its syntax error
        return bool(block_definitions(block) & asked_for - defined) and block.language == "py"
    if _is_a_test(block, asked_for) or bindings.is_function_fragment(block.tree):
        return False
    trees = [each.tree for each in program if each.tree]
    bound = {name for tree in trees for name in bindings.bound_names(tree)}
    needed = {name for tree in trees for name in bindings.free_names(tree)} - bound
    binds = bindings.bound_names(block.tree)
    if _new_definitions(block.tree, trees) & ((defined | asked_for) - {"main"} | needed):
        return True
    if bindings.has_side_effects(block.tree) or bindings.third_party_imports(block.tree) & defined:
        return False
    if not block.defined_names and bindings.free_names(block.tree) & defined:
        return False  # it calls the program, as in `result = f(1)`
    return bool(block.defined_names or binds & needed) or block.number < program[0].number


def _is_obsolete(block: CodeBlock, program: list[CodeBlock], place: int) -> bool:
    """Whether later blocks define all that this one does, and none needs anything else from it."""
    later = program[place + 1 :]
    redefined = set[str]().union(*(each.defined_names for each in later))
    own = block_definitions(block)
    if not own or not own <= redefined:
        return False
    binds = bindings.bound_names(block.tree) if block.tree else set()
    others = (each.tree for each in program if each.tree and each is not block)
    return not any(bindings.free_names(tree) & binds - own for tree in others)


def _is_a_test(block: CodeBlock, asked_for: set[str]) -> bool:
    if block.defined_names & asked_for:
        return False
    return bool(block.defined_names) and all(map(is_example_name, block.defined_names))


def _new_definitions(block: ast.Module, program: list[ast.Module]) -> set[str]:
    """Return the names that the block defines anew. An example may repeat a function unchanged."""
    known = {ast.dump(statement) for tree in program for statement in tree.body}
    fresh = [statement for statement in block.body if ast.dump(statement) not in known]
    return bindings.defined_names(ast.Module(fresh, []))
