"""A large GGUF file comes in parts. llama.cpp is given the first, and finds the rest by name."""

import mmap
import re
from pathlib import Path

_PART = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")
_COUNT_KEY = b"\x0b\0\0\0\0\0\0\0split.count\x02\0\0\0"
"""In a part's header: the key's length, the key, and the type of the 16-bit number that follows."""
_LARGEST_HEADER = 32_000_000


def part_names(name: str) -> list[str]:
    """Of the model that this file belongs to, in order. A whole file is its own only part."""
    if not (part := _PART.fullmatch(name)):
        return [name]
    stem, count = part.groups()
    return [f"{stem}-{number:05}-of-{count}.gguf" for number in range(1, int(count) + 1)] or [name]


def part_paths(path: Path) -> list[Path]:
    return [path.with_name(name) for name in part_names(path.name)]


def model_stem(path: Path) -> str:
    """Without the number of its part."""
    part = _PART.fullmatch(path.name)
    return part[1] if part else path.stem


def is_split_part(path: Path) -> bool:
    """By its header, whatever its name."""
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        key = content.find(_COUNT_KEY, 0, _LARGEST_HEADER)
        count = key + len(_COUNT_KEY)
        return key >= 0 and int.from_bytes(content[count : count + 2], "little") > 1
