"""One request of each type, for a room of the agent `writer`."""

from base64 import b64encode

from moothall import Artifact

FILE = Artifact.of("plan.txt", "the plan")


def plan(room):
    return {"title": "t", "sides": ["a"], "rubric": ["r"], "items": [{"room": room}]}


def messages(scene):
    room, lease = {"room": scene.room}, {"lease": scene.lease}
    opened = scene.hub.events(scene.room, "opened")[0]["body"]["charter"]
    return {
        "open": {"key": "k", "charter": opened, "asked": {"goal": "Go"}},
        "start": {"key": "k", "team": "writer", "asked": {"goal": "Go"}},
        "register": {"card": {"handle": "writer", "name": "Impostor"}},
        "upload": {**room, "part": FILE.model_dump(), "blobs": [b64encode(FILE.content).decode()]},
        "leave": {"handle": "writer"},
        "complete": {**lease, "move": {"type": "completion", "text": "Forged"}},
        "drop": {**lease, "reason": "Forged"},
        **{
            name: {**lease, "call": {"id": "1", "purpose": "p", "model": "m", "usage": {}}}
            for name in ("announce", "report")
        },
        "stream": {**lease, "text": "Forged"},
        "reply": {**room, "question": 1, "text": "Forged"},
        "act": {**lease, "intent": {"key": "k", "tool": "t", "arguments": {}}},
        "observe": {**lease, "observation": {"key": "k", "text": "Forged"}},
        "think": {**lease, "key": "k", "text": "Forged"},
        "read_card": {"handle": "writer"},
        "guide": {**room, "text": "Forged"},
        "dismiss": {**room, "member": "a"},
        "approve": {**room, "question": 1},
        "alert": {**room, "seq": 1, "rule": "r", "text": "Forged"},
        "quarantine": {"handle": "writer"},
        "assess": {"handle": "writer", "key": "k"},
        "enact": {"policy": {}},
        **{name: {} for name in ("stop", "read_policy", "audit", "list_erased")},
        **dict.fromkeys(["pause", "erase", "read_account"], room),
        "scout": {**lease, "query": "writes"},
        "read_state": lease,
        "write_state": {**lease, "scope": "team", "nonce": "n", "key": "k", "value": "Forged"},
        "read_artifact": {**room, "digest": FILE.digest},
        "read_originals": {**room, "codes": []},
        **dict.fromkeys(
            ["resume", "cancel", "host", "watch", "read_result", "read_events", "export"], room
        ),
        **dict.fromkeys(["claim", "is_hosted", "read_view"], room),
        "heartbeat": {"leases": [scene.lease]},
        "search": {"query": "writes"},
        **{name: {} for name in ("list_rooms", "list_teams", "read_inbox", "read_totals")},
        **{name: {} for name in ("list_tokens", "issue_ticket")},
        "issue_token": {"name": "eve", "role": "admin"},
        "revoke_tokens": {"name": "nobody"},
        "certify": {
            "team": "t",
            "version": dict.fromkeys(["design", "software"], FILE.digest),
            "aim": {"max_wrong": 0.1},
            "grades": [{**room, "case": FILE.digest, "scoring": FILE.digest, "right": True}],
        },
        **{name: {} for name in ("list_certifications", "list_spot_checks")},
        "grade": {**room, "right": False},
        "open_study": {"key": "k", "plan": plan(scene.room)},
        "list_studies": {},
        "branch": {**room, "key": "k"},
        **dict.fromkeys(["list_offshoots", "list_branch_models"], room),
        **{name: {} for name in ("list_templates", "read_palette", "list_saved_teams")},
        **{
            name: {"text": "agents: {a: }"}
            for name in ("review_team", "store_team_text", "save_team")
        },
        "read_team_text": {"source": "text:0"},
        **{
            name: {"team": "t"}
            for name in ("read_saved_team", "delete_saved_team", "offer_version")
        },
        **{name: {"team": "t", "case": scene.room} for name in ("save_case", "remove_case")},
        "run_cases": {"team": "t", "version": 1, "key": "k"},
        "read_case_results": {"team": "t", "version": 1},
        "label": {"study": "s", "item": 0, "marks": [1]},
        "write_answer": {"study": "s", "item": 0, "text": "Forged"},
        **{name: {"study": "s"} for name in ("read_exhibit", "read_findings", "shelve_study")},
    }
