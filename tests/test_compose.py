"""The manual's Compose commands, with a stand-in for Docker that wants what Compose wants."""

import os
import re
import subprocess
from pathlib import Path

from support.commands import write

ROOT = Path(__file__).parents[1]


def test_each_command_finds_the_variables_that_the_file_demands_and_they_never_change():
    demanded = re.findall(r"\$\{(\w+):\?", (ROOT / "compose.yaml").read_text())
    manual = (ROOT / "docs" / "deployment.md").read_text()
    [commands] = [
        block
        for block in re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)
        if "docker compose" in block
    ]
    reads = " ".join(f"${{{name}:?}}" for name in demanded)
    write("bin/docker", f"#!/bin/sh\n[ ! -f .env ] || . ./.env\necho {reads}\n").chmod(0o755)

    env = {"PATH": f"{Path('bin').absolute()}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", commands * 2], env=env, text=True).splitlines()
    assert len(printed) == 2 * commands.count("docker compose")
    [secret] = set(printed)
    assert len(secret) >= 32
