"""The table of commands, in the groups that `moothall --help` and docs/cli.md show.

Each group has a file or a folder here. To add a command, write a function there, and add its line
below. Its docstring is its help, whose first sentence must fit on one line of `moothall --help`.
A command imports what it needs when it runs, so that help is quick.
"""

from collections.abc import Callable

import typer

from moothall.cli.commands import apply, doctor, run, team_files
from moothall.cli.commands.govern import memory, policy, privacy, trust
from moothall.cli.commands.hub import agents, serve, store, tokens
from moothall.cli.commands.measure import certificates, datasets, evals, studies
from moothall.cli.commands.oversee import alerts, audit, interventions
from moothall.cli.commands.rooms import console, exports, show

GROUPS: dict[str, dict[str, Callable[..., None] | typer.Typer]] = {
    "Get an answer": {
        "ask": run.ask,
        "run": run.run,
        "reply": run.reply,
        "resume": run.resume,
        "branch": run.branch,
        "cancel": run.cancel,
        "apply": apply.apply,
    },
    "Write a team": {
        "new": team_files.new,
        "draw": team_files.draw,
        "schema": team_files.schema,
    },
    "Look at rooms": {
        "console": console.console,
        "rooms": show.rooms,
        "show": show.show,
        "export": exports.export,
        "verify": exports.verify,
    },
    "Run a hub": {
        "serve": serve.serve,
        "token": tokens.app,
        "join": agents.join,
        "leave": agents.leave,
        "agents": agents.agents,
        "mcp": agents.mcp,
        "backup": store.backup,
        "move": store.move,
    },
    "Measure": {
        "eval": evals.evaluate,
        "case": datasets.case,
        "certify": certificates.certify,
        "certificates": certificates.certificates,
        "label": certificates.label,
        "calibrate": evals.calibrate,
        "study": studies.app,
        "dataset": datasets.dataset,
    },
    "Oversee": {
        "pause": interventions.pause,
        "guide": interventions.guide,
        "remove": interventions.remove,
        "replace": interventions.replace,
        "quarantine": interventions.quarantine,
        "stop": interventions.stop,
        "regulate": alerts.regulate,
        "alerts": alerts.alerts,
        "audit": audit.audit,
    },
    "Govern": {
        "policy": policy.app,
        "approve": policy.approve,
        "assess": trust.assess,
        "erase": privacy.erase,
        "rekey": privacy.rekey,
        "memory": memory.app,
    },
    "See what works on this machine": {
        "doctor": doctor.doctor,
    },
}
