"""Set up a program's files and streams, whichever sandbox it runs in."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from moothall.protocol.limits import MB
from moothall.sandbox.program import Limits, Program


def stage_files(stage: Path, program: Program, *, copy: bool) -> None:
    """Write the program's files into three folders. A path is linked to, unless `copy` is set."""
    _write_files(stage / "given", program.given, copy)
    _write_files(stage / "seed", program.files, copy)
    _write_files(stage / "python", program.python_path, copy)


def _write_files(folder: Path, files: Mapping[str, bytes | Path], copy: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = folder / name
        if not path.resolve().is_relative_to(folder):
            raise ValueError(f"{name} would be written outside the working folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif not copy:
            path.symlink_to(content.resolve(), target_is_directory=content.is_dir())
        elif content.is_dir():
            shutil.copytree(content, path, symlinks=True)
        else:
            shutil.copyfile(content, path)


@contextmanager
def start_process(
    command: Sequence[str], stdin: bytes, **options: Any
) -> Iterator[tuple["subprocess.Popen[bytes]", IO[bytes]]]:
    """Start the command in a new session. Yield its process, and the file that it prints to."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output:
        given.write(stdin)
        given.seek(0)
        streams: dict[str, Any] = {"stdin": given, "stdout": output, "stderr": output}
        yield subprocess.Popen(command, start_new_session=True, **streams, **options), output


def read_output(output: IO[bytes], limits: Limits) -> str:
    """Return what the program has printed, up to its limit."""
    output.seek(0)
    return output.read(int(limits.output_mb * MB)).decode(errors="replace")
