"""What a command in a working copy can reach, and whose code it imports."""

import shutil
import sys
from pathlib import Path

import pytest
from support.machine import needs
from support.repositories import copy_of, make_venv, write_files

from moothall.errors import SetupError
from moothall.runtime.project.baseline import run_baseline
from moothall.runtime.project.run import ProjectCommand, run_in_copy
from moothall.sandbox import isolation
from moothall.sandbox.program import Limits

SHOW = "python -c 'import shop; print(shop.NAME)'"


@pytest.fixture(params=["bubblewrap", "landlock", "none"])
def sandbox(request):
    needs(isolation.why_unavailable(request.param))
    return request.param


async def output_of(copy, resources, line, **limits):
    result = await run_in_copy(copy, ProjectCommand(line, limits=Limits(**limits)), resources)
    return result.exceeded_limit or result.output.strip()


async def test_a_command_writes_to_the_copy_with_the_projects_own_pytest(sandbox):
    test = "import only_here\ndef test_it():\n    open('made.txt', 'w')\n"
    project = write_files("project", {"test_it.py": test})
    write_files(make_venv(project / ".venv"), {"only_here.py": ""})
    async with copy_of(project, sandbox) as (copy, resources):
        result = await run_in_copy(copy, ProjectCommand(".venv/bin/pytest -q"), resources)
        assert result.tests.outcomes == {"test_it.py::test_it": "passed"}, result.output
        assert [change.path for change in copy.changes()] == ["made.txt"]
        assert not (copy.path / ".venv").exists()
        assert await output_of(copy, resources, "git status --short") == "?? made.txt"
    assert not (project / "made.txt").exists()


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"], indirect=True)
@pytest.mark.parametrize("is_among_system_folders", [False, True])
async def test_the_users_folder_is_out_of_reach_but_for_reading_its_packages(
    sandbox, is_among_system_folders, monkeypatch
):
    project = write_files("usr/app", {"a.py": "", ".env": "KEY=secret"})
    packages = write_files(make_venv(project / ".venv", modules=()), {"lib.py": "# installed"})
    if is_among_system_folders:
        from moothall.sandbox import launcher

        monkeypatch.setattr(launcher, "SYSTEM", (*launcher.SYSTEM, str(project.parent)))
    script = f"cat {project}/.env {packages}/lib.py; echo x > {packages}/lib.py; > {project}/b"
    async with copy_of(project, sandbox) as (copy, resources):
        copy.write("probe.sh", script.encode())
        output = await output_of(copy, resources, "sh probe.sh")
    assert "# installed" in output
    assert "secret" not in output
    assert (packages / "lib.py").read_text() == "# installed"
    assert not (project / "b").exists()


FINDER = """import sys, importlib.util
MAPPING = {{'shop': '{project}/code'}}
class Finder:
    def find_spec(name, path=None, target=None):
        if name in MAPPING:
            return importlib.util.spec_from_file_location(name, MAPPING[name] + '/__init__.py')
sys.meta_path.append(Finder)
"""
INSTALLED = {"shop/__init__.py": "NAME = 'installed'"}


@pytest.mark.parametrize(
    ("package", "installed", "is_askers"),
    [
        ("packages/a/b/shop", {"shop.pth": "{project}/packages/a/b"}, True),
        ("code", {"x.pth": "import __editable___x", "__editable___x.py": FINDER}, True),
        ("src/shop", INSTALLED, True),
        ("shop", INSTALLED, True),
        ("libs/one/src/shop", INSTALLED, True),
        ("src/shop", {"shop.pth": "{project}/src"}, False),
        ("src/shop", {}, False),
    ],
)
async def test_the_copys_code_is_imported_however_the_project_is_installed(
    package, installed, is_askers, monkeypatch
):
    files = {f"{package}/__init__.py": "NAME = 'user'", "libs/one/pyproject.toml": ""}
    project = write_files("project", files)
    packages = make_venv(project / ".venv", modules=())
    write_files(packages, {name: text.format(project=project) for name, text in installed.items()})
    monkeypatch.setenv("VIRTUAL_ENV", str(project / ".venv"))
    async with copy_of(project, "none", is_askers=is_askers) as (copy, resources):
        copy.write(f"{package}/__init__.py", b"NAME = 'copy'")
        assert await output_of(copy, resources, f"cd / && PYTHONPATH=/none {SHOW}") == "copy"


async def test_ignored_build_products_are_there_only_during_the_run(sandbox):
    files = {
        ".gitignore": "_version.py\nlocal.py\n",
        "shop/__init__.py": "from shop._version import NAME",
        "shop/_version.py": "NAME = 'built'",
        "shop/local.py": "KEY = 1",
    }
    async with copy_of(write_files("project", files), sandbox) as (copy, resources):
        output = await output_of(copy, resources, f"{SHOW}; ls shop")
        assert output.split() == ["built", "__init__.py", "_version.py"]
        assert [path.name for path in (copy.path / "shop").iterdir()] == ["__init__.py"]


async def test_removing_the_links_follows_none_that_the_command_has_made():
    files = {".gitignore": "_version.py", "shop/a.py": "", "shop/_version.py": "kept"}
    project = write_files("project", files)
    async with copy_of(project) as (copy, resources):
        copy.write("swap.sh", f"rm -r shop; ln -s {project}/shop shop".encode())
        await output_of(copy, resources, "sh swap.sh")
    assert (project / "shop/_version.py").read_text() == "kept"


async def test_node_finds_its_modules_and_the_copys_own_packages():
    needs(not shutil.which("node") and "needs Node.js")
    files = {
        "own/index.js": "module.exports = 'user'",
        "node_modules/dep/index.js": "exports.a = 1",
    }
    project = write_files("project", files)
    (project / "node_modules/own").symlink_to("../own")
    async with copy_of(project) as (copy, resources):
        copy.write("own/index.js", b"module.exports = 'copy'")
        line = """node -p "require('dep').a + require('own')" """
        assert await output_of(copy, resources, line) == "1copy"
        assert not (copy.path / "node_modules").exists()


@pytest.mark.parametrize("sandbox", ["bubblewrap"], indirect=True)
async def test_tests_can_serve_on_localhost_and_ask_who_they_are(sandbox):
    code = (
        "import os, pwd, socket; server = socket.create_server(('localhost', 0));"
        "socket.create_connection(('localhost', server.getsockname()[1]));"
        "print(pwd.getpwuid(os.getuid()).pw_name)"
    )
    async with copy_of(write_files("project", {"a": ""}), sandbox) as (copy, resources):
        assert await output_of(copy, resources, f'python -c "{code}"') == "user"


async def test_only_what_a_command_adds_counts_against_its_disk_space():
    project = write_files("project", {f"big{n}": "x" * 900_000 for n in range(4)})
    async with copy_of(project) as (copy, resources):
        assert await output_of(copy, resources, "sleep 0.2; echo fine", disk_mb=1) == "fine"
        grow = "for n in 1 2 3; do cp big0 new$n; done; sleep 60"
        assert await output_of(copy, resources, grow, disk_mb=1) == "1 MB of disk"


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("pytest -q", "install -p"),
        ("python -m pytest", "has no module pytest"),
        ("make test", "has no module pytest"),
        ("uv run pytest", "name the test runner itself"),
        (("no-such-program",), "Check its name"),
    ],
)
async def test_a_command_that_cannot_start_has_a_remedy(line, remedy):
    project = write_files("project", {"Makefile": "test:\n\t.venv/bin/pytest\n"})
    make_venv(project / ".venv", modules=())
    async with copy_of(project) as (copy, resources):
        result = await run_baseline(copy.repository, ProjectCommand(line), resources)
    assert remedy in result.setup_fault, result.output


@pytest.mark.parametrize(("module", "is_a_fault"), [("yaml", True), ("shop", False)])
async def test_a_missing_dependency_is_a_setup_fault_and_missing_code_is_not(module, is_a_fault):
    manifest = '[project]\nname = "shop"\ndependencies = ["PyYAML"]'
    project = write_files("project", {"pyproject.toml": manifest, "test_a.py": f"import {module}"})
    make_venv(project / ".venv")
    async with copy_of(project) as (copy, resources):
        result = await run_baseline(copy.repository, ProjectCommand("pytest -q"), resources)
    assert (result.code, bool(result.setup_fault)) == (1, is_a_fault), result.output


async def test_a_python_that_came_with_the_project_is_never_run_outside_the_sandbox():
    marker = Path("ran").resolve()
    project = write_files("project", {"py/bin/python": f"#!/bin/sh\n> {marker}", "a": ""})
    write_files(project, {"py/lib/python3/os.py": ""})
    (project / "py/bin/python").chmod(0o755)
    packages = make_venv(project / ".venv", modules=())
    write_files(packages, {"a.pth": f"import os; os.system('> {marker}')"})
    async with copy_of(project) as (copy, resources):
        assert await output_of(copy, resources, "python -V") == f"Python {sys.version.split()[0]}"
        (project / ".venv/bin/python").unlink()
        (project / ".venv/bin/python").symlink_to(project / "py/bin/python")
        with pytest.raises(SetupError, match="Create it again"):
            await output_of(copy, resources, "true")
    assert not marker.exists()
