"""Erase rooms, and look for what is left of them."""

from moothall import Agent, Team, checks
from moothall.memory.store import MemoryStore
from moothall.protocol import requests
from moothall.protocol.log.verify import verify_export
from moothall.store.migrations import ENCRYPTED_COLUMNS
from moothall.testing import ScriptedModel
from support.governance import send_request, stored_bytes

GOAL = "What is the code of the boathouse?"


def word_finder(sql, home):
    """Return a function that tells which of some words are left in the data folder or store."""

    def search(*words):
        columns = [(table, name) for table, names in ENCRYPTED_COLUMNS.items() for name in names]
        rows = [row for table, name in columns for row in sql(f"SELECT {name} FROM {table}")]
        stored = stored_bytes(home) + b"".join(bytes(value or b"") for [value] in rows)
        return [word for word in words if word.encode() in stored]

    return search


def erase(room):
    """Erase the room, and return the follow-ups that went with it."""
    return send_request(requests.Erase(room=room)).follow_ups


def verifies(room):
    return verify_export("\n".join(send_request(requests.Export(room=room)))).intact


def remembered():
    return [memory.text for memory in MemoryStore().list_for(None, None)]


def clerk(*replies, **options):
    """Return a team of one model agent that gives these replies, and its model."""
    model = ScriptedModel(replies)
    agent = Agent("clerk", model=model, **options)
    return Team("t", [agent], checks=[checks.Contains("is")]), model
