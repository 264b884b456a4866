"""The program that runs the `python` tool's script inside the sandbox.

It reads the script from stdin. After the script's output, it prints a marker and the files that the
script wrote, as JSON. As in a notebook, the value of a last expression is printed, and charts that
were only drawn are saved. It uses the standard library alone.
"""

import ast
import base64
import json
import linecache
import os
import sys
import traceback
import warnings
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

SCRIPT_NAME = "script.py"
CHART_SUFFIXES = (".png", ".jpg", ".svg", ".pdf")


def main(marker: str, caches: str) -> None:
    folder = Path.cwd()
    read_files = partial(read_folder, folder, *json.loads(caches))
    before = read_files()
    os.environ["MPLBACKEND"] = "Agg"
    warnings.filterwarnings("ignore", ".*non-interactive")
    sys.path.append(str(folder))
    try:
        execute(sys.stdin.buffer.read().decode())
    except SystemExit as exit_:
        if exit_.code:
            raise
    except Exception as error:
        print_error(error)
        sys.exit(1)

    if not any(name.endswith(CHART_SUFFIXES) for name in changed_files(before, read_files())):
        save_charts()
    written = changed_files(before, read_files())
    encoded = {name: base64.b64encode(content).decode() for name, content in written.items()}
    print(marker + json.dumps(encoded), file=sys.__stdout__)


def execute(source: str) -> None:
    # Tracebacks quote their lines from this cache.
    lines = source.splitlines(keepends=True)
    linecache.cache[SCRIPT_NAME] = (len(source), None, lines, SCRIPT_NAME)
    *body, last = ast.parse(source, SCRIPT_NAME).body or [ast.Pass(lineno=1, col_offset=0)]
    names = {"__name__": "__main__"}
    if not isinstance(last, ast.Expr):
        body.append(last)
    exec(compile(ast.Module(body, []), SCRIPT_NAME, "exec"), names)
    if isinstance(last, ast.Expr):
        sys.displayhook(eval(compile(ast.Expression(last.value), SCRIPT_NAME, "eval"), names))
    names.clear()  # this closes the files that the script left open


def print_error(error: Exception) -> None:
    """Print the error with the script's own frames only, since a library's would bury the cause."""
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == SCRIPT_NAME]
    lines = [*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error)]
    print("".join(lines), file=sys.__stdout__)


def save_charts() -> None:
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is None:
        return
    figures = (pyplot.figure(number) for number in pyplot.get_fignums())
    charts = [figure for figure in figures if any(axes.has_data() for axes in figure.axes)]
    for number, chart in enumerate(charts, 1):
        name = "chart.png" if number == 1 else f"chart-{number}.png"
        chart.savefig(name, bbox_inches="tight")


def read_folder(folder: Path, caches: list[str], markers: list[str]) -> dict[str, bytes]:
    """Return the files, but for those with a cache's name and those in a folder with a marker."""

    def is_cache(name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in caches)

    files = {}
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [
            name
            for name in subfolders
            if not is_cache(name)
            and not any(Path(parent, name, marker).exists() for marker in markers)
        ]
        for path in (Path(parent, name) for name in names if not is_cache(name)):
            if path.is_file() and not path.is_symlink():
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def changed_files(before: dict[str, bytes], after: dict[str, bytes]) -> dict[str, bytes]:
    return {name: content for name, content in after.items() if before.get(name) != content}


if __name__ == "__main__":
    main(marker=sys.argv.pop(), caches=sys.argv.pop())
