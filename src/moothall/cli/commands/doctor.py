"""`doctor`: report what works on this machine."""

import os
import sys

import typer

from moothall.cli.arguments import (
    AsJson,
)
from moothall.cli.display import output
from moothall.errors import MoothallError


def doctor(as_json: AsJson = False) -> None:
    """Test this machine's setup, and print the hub's public key."""
    findings = {"python": sys.version.split()[0]}
    has_problem = False
    probes = {
        "store": _store,
        "public_key": _public_key,
        "sandbox": _sandbox,
        "git": _git,
        "local_model": _local_model,
        "gpu": _gpu,
        "api_keys": _api_keys,
    }
    for name, probe in probes.items():
        try:
            findings[name] = probe()
        except MoothallError as error:
            findings[name] = f"PROBLEM: {error}"
            has_problem = True
    if as_json:
        output.print_json(findings)
    else:
        for name, finding in findings.items():
            print(f"{name.replace('_', ' '):12} {finding}")
    raise typer.Exit(1 if has_problem else 0)


def _store() -> str:
    from moothall.config.environment import Settings, without_password

    _public_key()  # raises if the store cannot be opened
    settings = Settings()
    if settings.postgres_url:
        return without_password(settings.postgres_url)
    return str(settings.store_path)


def _public_key() -> str:
    import asyncio

    from moothall.config.environment import Settings
    from moothall.store.connect import open_engine

    async def read() -> str:
        async with open_engine(Settings()) as engine:
            return engine.signer.public_key

    return asyncio.run(read())


def _sandbox() -> str:
    from moothall.sandbox.isolation import BEST_FIRST, choose_isolation, why_unavailable

    chosen = choose_isolation("auto")
    better = BEST_FIRST[: BEST_FIRST.index(chosen)]
    return "; ".join([chosen, *(f"not {other}: {why_unavailable(other)}" for other in better)])


def _git() -> str:
    import shutil

    return shutil.which("git") or "not installed, so workspaces do not work"


def _local_model() -> str:
    from moothall.models.local import weights

    path = weights.cache_path(weights.DEFAULT_SOURCE)
    return str(path) if path.exists() else "downloads on first use (1 GB, or 3.4 GB to convert)"


def _gpu() -> str:
    from moothall.models.local.process import list_gpus

    return ", ".join(list_gpus()) or (
        "none, so the local model runs on the CPU. To use one, install xllamacpp's build for CUDA, "
        "ROCm or Vulkan: https://github.com/xorbitsai/xllamacpp#installation"
    )


def _api_keys() -> str:
    names = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "OPENROUTER_API_KEY")
    return ", ".join(name for name in names if os.environ.get(name)) or "none set"
