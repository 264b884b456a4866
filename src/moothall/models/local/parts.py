"""Find the parts of a split GGUF file. llama.cpp is given the first, and finds the rest by name."""

import mmap
import re
from pathlib import Path

_PART_NAME = re.compile(r"(.*)-\d{5}-of-(\d{5})\.gguf")
_COUNT_KEY = b"\x0b\0\0\0\0\0\0\0split.count\x02\0\0\0"
"""In a part's header: the key's length, the key, and the type of the 16-bit number that follows."""
_MAX_HEADER_BYTES = 32_000_000


def part_names(name: str) -> list[str]:
    """Return the names of all parts of this file's model, in order. A whole file is one part."""
    part = _PART_NAME.fullmatch(name)
    if not part:
        return [name]
    stem, count = part.groups()
    return [f"{stem}-{number:05}-of-{count}.gguf" for number in range(1, int(count) + 1)] or [name]


def part_paths(path: Path) -> list[Path]:
    return [path.with_name(name) for name in part_names(path.name)]


def model_stem(path: Path) -> str:
    """Return the file's stem, without the number of its part."""
    part = _PART_NAME.fullmatch(path.name)
    return part[1] if part else path.stem


def is_split_part(path: Path) -> bool:
    """Return whether the file's header says that it is one of several parts."""
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        key = content.find(_COUNT_KEY, 0, _MAX_HEADER_BYTES)
        count = key + len(_COUNT_KEY)
        return key >= 0 and int.from_bytes(content[count : count + 2], "little") > 1
