"""Compare one patched QuixBugs program with the corrected one, on random inputs that are valid.

`quixbugs.py` runs this in the sandbox. It prints how many inputs were tried and how many differ.
Where several results are right, only what they must share is compared.
"""

import json
import random
import signal
import sys
from importlib import import_module
from itertools import combinations, pairwise
from pathlib import Path

INPUTS = 200
ENOUGH_DIFFERENCES = 10


def numbers(chance, least=0):
    return [chance.randrange(12) for _ in range(chance.randint(least, 9))]


def word(chance):
    return "".join(chance.choices("abc", k=chance.randrange(7)))


def nodes(count):
    node = import_module("python_testcases.node").Node
    return [node(value, successors=[]) for value in range(count)]


def linked_list(chance, may_loop):
    chain = nodes(chance.randint(1, 9))
    for node, successor in pairwise(chain):
        node.successor = successor
    if may_loop and chance.random() < 0.5:
        chain[-1].successor = chance.choice(chain)
    return [chain[0]]


def edges(chance, count):
    return [pair for pair in combinations(range(count), 2) if chance.random() < 0.5]


def weighted_graph(chance):
    graph = nodes(6)
    lengths = {(graph[a], graph[b]): chance.randint(1, 9) for a, b in edges(chance, 6)}
    for start, end in lengths:
        start.successors.append(end)
    return [lengths, graph[0], graph[-1]]


def acyclic_graph(chance):
    graph = nodes(6)
    links = edges(chance, 6)
    for node in graph:
        node.outgoing_nodes = [graph[b] for a, b in links if a == node.value]
        node.incoming_nodes = [graph[a] for a, b in links if b == node.value]
    return [chance.sample(graph, 6)]


def reachable_weights(chance):
    links = sorted({*edges(chance, 6), *pairwise(range(6))})
    return [0, {link: chance.randint(-3, 9) for link in chance.sample(links, len(links))}]


def nearly_sorted(chance):
    reach = chance.randint(0, 3)
    values = sorted(numbers(chance, least=4))
    blocks = [values[start : start + reach + 1] for start in range(0, len(values), reach + 1)]
    return [[value for block in blocks for value in chance.sample(block, len(block))], reach]


def palindrome(chance):
    half = [chance.randint(1, 9), *chance.choices([0, 4, 9, 9], k=chance.randrange(3))]
    return [half + half[::-1][chance.randrange(2) :]]


def list_and_index(chance):
    values = numbers(chance, least=1)
    return [values, chance.randrange(len(values))]


ARGUMENTS = {
    "bitcount": lambda chance: [chance.randrange(10**6)],
    "bucketsort": lambda chance: [numbers(chance), 12],
    "detect_cycle": lambda chance: linked_list(chance, may_loop=True),
    "find_in_sorted": lambda chance: [sorted(set(numbers(chance))), chance.randint(-1, 12)],
    "gcd": lambda chance: [chance.randrange(200), chance.randrange(200)],
    "hanoi": lambda chance: [chance.randrange(7), *chance.sample([1, 2, 3], 2)],
    "kheapsort": nearly_sorted,
    "kth": list_and_index,
    "levenshtein": lambda chance: [word(chance), word(chance)],
    "longest_common_subsequence": lambda chance: [word(chance), word(chance)],
    "mergesort": lambda chance: [numbers(chance)],
    "next_palindrome": palindrome,
    "pascal": lambda chance: [chance.randint(1, 30)],
    "powerset": lambda chance: [chance.sample(range(20), chance.randrange(6))],
    "reverse_linked_list": lambda chance: linked_list(chance, may_loop=False),
    "shortest_path_length": weighted_graph,
    "shortest_paths": reachable_weights,
    "sieve": lambda chance: [chance.randint(1, 300)],
    "subsequences": lambda chance: [chance.randrange(4), chance.randrange(9), chance.randrange(5)],
    "topological_ordering": acyclic_graph,
}


def values_of(node):
    values = []
    while node:
        values.append(node.value)
        node = node.successor
    return values


def is_subsequence(part, whole):
    letters = iter(whole)
    return all(letter in letters for letter in part)


def is_ordered(order):
    return all(set(node.incoming_nodes) <= set(order[:at]) for at, node in enumerate(order))


ESSENCE = {
    "kheapsort": lambda result, *_: list(result),
    "longest_common_subsequence": lambda result, *words: (
        len(result),
        [is_subsequence(result, each) for each in words],
    ),
    "powerset": lambda result, *_: sorted(map(sorted, result)),
    "reverse_linked_list": lambda result, *_: values_of(result),
    "subsequences": lambda result, *_: sorted(result),
    "topological_ordering": lambda order, *_: (
        sorted(node.value for node in order),
        is_ordered(order),
    ),
}


def outcome(package, name, seed):
    """Return the essence of the program's result, or None if it fails or takes over a second."""
    arguments = ARGUMENTS[name](random.Random(seed))
    signal.alarm(1)
    try:
        result = getattr(import_module(f"{package}.{name}"), name)(*arguments)
        return [ESSENCE[name](result, *arguments) if name in ESSENCE else result]
    except Exception:
        return None
    finally:
        signal.alarm(0)


def new_seeds(name):
    """Yield seeds that give distinct inputs which the program's own cases do not have."""
    file = Path("json_testcases", f"{name}.json")
    lines = file.read_text().splitlines() if file.exists() else []
    seen = [json.loads(line)[0] for line in lines]
    for seed in range(INPUTS):
        arguments = ARGUMENTS[name](random.Random(seed))
        if arguments not in seen:
            seen.append(arguments)
            yield seed


def time_out(*_):
    raise TimeoutError


def main(name):
    signal.signal(signal.SIGALRM, time_out)
    tried = 0
    differ = 0
    for seed in new_seeds(name) if name in ARGUMENTS else ():
        right = outcome("correct_python_programs", name, seed)
        if right is not None and differ < ENOUGH_DIFFERENCES:
            tried += 1
            differ += outcome("python_programs", name, seed) != right
    print(json.dumps({"tried": tried, "differ": differ}))


if __name__ == "__main__":
    main(sys.argv[1])
