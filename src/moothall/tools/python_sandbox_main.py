"""Runs inside the sandbox: the script on stdin, and then a mark and the files that it wrote.

It uses the standard library alone. As in a notebook, the value of a last expression is printed,
and charts that were only drawn are kept.
"""

import ast
import base64
import json
import linecache
import os
import sys
import traceback
import warnings
from pathlib import Path

SCRIPT = "script.py"


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    names = ((path.relative_to(folder).as_posix(), path) for path in files)
    return {name: path.read_bytes() for name, path in names if "__pycache__" not in name}


def execute(source: str) -> None:
    linecache.cache[SCRIPT] = (len(source), None, source.splitlines(keepends=True), SCRIPT)
    *body, last = ast.parse(source, SCRIPT).body or [ast.Pass(lineno=1, col_offset=0)]
    names = {"__name__": "__main__"}
    if not isinstance(last, ast.Expr):
        body.append(last)
    exec(compile(ast.Module(body, []), SCRIPT, "exec"), names)
    if isinstance(last, ast.Expr):
        sys.displayhook(eval(compile(ast.Expression(last.value), SCRIPT, "eval"), names))
    names.clear()  # which closes the files that it left open


def keep_charts() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        drawn = (pyplot.figure(number) for number in pyplot.get_fignums())
        charts = [figure for figure in drawn if any(axes.has_data() for axes in figure.axes)]
        for number, chart in enumerate(charts, 1):
            chart.savefig(f"chart{f'-{number}' * (number > 1)}.png", bbox_inches="tight")


def main(mark: str) -> None:
    folder = Path.cwd()
    before = contents(folder)
    os.environ["MPLBACKEND"] = "Agg"
    warnings.filterwarnings("ignore", ".*non-interactive")
    sys.path.append(str(folder))
    try:
        execute(sys.stdin.buffer.read().decode())
    except SystemExit as exit_:
        if exit_.code:
            raise
    except Exception as error:
        own, sys.stdout = error.__traceback__, sys.__stdout__
        # A library's own frames would bury the cause.
        frames = [frame for frame in traceback.extract_tb(own) if frame.filename == SCRIPT]
        print(*traceback.format_list(frames[-3:]), *traceback.format_exception_only(error), sep="")
        sys.exit(1)

    def written() -> dict[str, bytes]:
        return {name: data for name, data in contents(folder).items() if before.get(name) != data}

    if not any(name.endswith((".png", ".jpg", ".svg", ".pdf")) for name in written()):
        keep_charts()
    new = written()
    sys.stdout = sys.__stdout__
    print(mark + json.dumps({name: base64.b64encode(data).decode() for name, data in new.items()}))


if __name__ == "__main__":
    main(sys.argv.pop())
