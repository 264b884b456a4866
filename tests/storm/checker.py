"""Compares what clients were told with the stored rows. It imports nothing from Moothall."""

import json
from collections import Counter, defaultdict
from hashlib import sha256
from itertools import pairwise
from types import SimpleNamespace

from nacl.exceptions import BadSignatureError
from nacl.signing import VerifyKey

_ENVELOPE = ("room", "seq", "time", "actor", "kind", "audience", "digest", "prev")
_COLUMNS = (*_ENVELOPE, "hash", "body")
_ACCEPTING = ("said", "drafted", "judged", "voted")


def read(query):
    """Each log's events, in the order in which they were stored, and the files."""
    logs = defaultdict(list)
    for row in query(f"SELECT {', '.join(_COLUMNS)} FROM events ORDER BY number"):
        event = SimpleNamespace(**dict(zip(_COLUMNS, row, strict=True)))
        event.digest, event.prev, event.hash = (each.hex() for each in row[6:9])
        event.audience = None if event.audience is None else event.audience.split()
        event.body = event.body and json.loads(event.body)
        logs[event.room].append(event)
    rows = query("SELECT room, content FROM artifacts")
    return logs, {(room, sha256(content).hexdigest()) for room, content in rows if content}


def problems(logs, files, told):
    for name, log in logs.items():
        if name.startswith("hub"):
            rules = (_chain,)
        elif _is_erased(log):
            rules = (_chain, _erasure)
        else:
            rules = (_chain, _ending, _work, _pauses, _gate)
        yield from (f"Room {name}: {found}" for rule in rules for found in rule(log))
        if _is_erased(log) and any(room == name for room, _ in files):
            yield f"Room {name}: a file has outlasted its erasure"
        for event in _of(log, "drafted"):
            if any((name, f["digest"]) not in files for f in event.body["content"]["artifacts"]):
                yield f"Room {name}: a file of event {event.seq} is lost"

    receipts = [event.body["receipt"] for log in logs.values() for event in _of(log, "ended")]
    if len({receipt["key"] for receipt in receipts if receipt}) > 1:
        yield "Receipts were signed with different keys"

    for line in told:
        if not _is_true(line, logs.get(line["room"], [])):
            yield f"Room {line['room']}: the log does not bear out {line}"
    streams = defaultdict(list)
    for line in (line for line in told if "seq" in line):
        streams[line["room"]].append(line["seq"])
    for room, seen in streams.items():
        if seen != list(range(1, len(seen) + 1)):
            yield f"Room {room}: its events came out of order: {seen}"

    tops = (log for log in logs.values() if any(_is_top(e) for e in _of(log, "opened")))
    asked = Counter(event.body["goal"] for log in tops for event in _of(log, "asked"))
    yield from (f"{goal} opened {n} rooms" for goal, n in asked.items() if n > 1)


def _is_true(line, log):
    match line:
        case {"seq": seq, "hash": hash_}:
            return [event.hash for event in log[seq - 1 : seq]] == [hash_]
        case {"erased": _}:
            return _is_erased(log)
        case _ if _is_erased(log):
            return True
        case {"heard": reply}:
            return sum(event.body["text"] == reply for event in _of(log, "replied")) == 1
        case {"follows": earlier}:
            return [event.body["room"] for event in _of(log, "recalled")] == [earlier]
        case {"stored": key}:
            return sum(event.body["key"] == key for event in _of(log, "stored")) == 1
        case {"status": status, "answer": answer}:
            ended = [event.body["status"] for event in _of(log, "ended")]
            return ended == [status] and answer == (_answer(log) if status == "delivered" else None)


def _chain(log):
    for seq, (before, event) in enumerate(pairwise([SimpleNamespace(hash="0" * 64), *log]), 1):
        found = (event.seq, event.prev, event.digest, event.hash)
        envelope = [getattr(event, name) for name in _ENVELOPE]
        digest = event.digest if event.body is None and _is_erased(log) else _digest(event.body)
        if found != (seq, before.hash, digest, _digest(envelope)):
            yield f"the chain breaks at event {seq}"


def _ending(log):
    if log[-1].kind != "ended":
        yield "it has not ended"
    elif log[-1].body["status"] == "exhausted":  # no room here needs half of its budget
        yield "it hung until its deadline"


def _erasure(log):
    if any(event.body is not None for event in log[:-1]):
        yield "words have outlasted its erasure"


def _pauses(log):
    is_paused = False
    for event in log:
        if event.kind in ("paused", "resumed"):
            is_paused = event.kind == "paused"
        elif is_paused and event.kind in (*_ACCEPTING, "leased"):
            yield f"it went on at event {event.seq}, although it was paused"


def _work(log):
    questions = [event.body["question"] for event in _of(log, "replied")]
    if len(set(questions)) < len(questions):
        yield "a reply was accepted twice"
    tasks = [(event.body["to"], event.body["text"]) for event in _of(log, "assigned")]
    if len(set(tasks)) < len(tasks):  # the crowd's lead assigns once
        yield "an assignment was accepted twice"
    done = set()
    holder = {}
    for event in (event for event in log if event.body.get("work")):
        work = event.body["work"]
        if event.kind == "leased":
            holder[work] = event.actor
        elif event.kind == "dropped":
            holder.pop(work, None)
        if event.kind in (*_ACCEPTING, "leased") and work in done:
            yield f"work {work} was accepted twice, or given out again"
        if event.kind in _ACCEPTING:
            done.add(work)
            if holder.get(work) != event.actor:
                yield f"work {work} was accepted without a lease"


def _gate(log):
    for ended in (event for event in _of(log, "ended") if event.body["status"] == "delivered"):
        passed = _of(log, "passed")[-1]
        receipt = ended.body["receipt"]
        answer = _answer(log)
        # A rival's draft is checked under one number, and picked under another.
        drafts = [e.body for e in _of(log, "drafted") if e.body["content"]["text"] == answer]
        vouched = {
            event.body["check"]
            for event in _of(log, "judged")
            for draft in drafts
            if (event.body["draft"], event.body["outcome"]) == (draft["draft"], "pass")
            and event.actor != draft["author"]
        }
        wanted = {check["name"] for check in log[0].body["charter"]["checks"]}
        if not (wanted <= vouched and answer.startswith("right")):
            yield "its answer went round the gate"
        bound = (passed.hash, sha256(answer.encode()).hexdigest())
        if (receipt["head"], receipt["answer"]) != bound or not _is_signed(receipt):
            yield "its receipt does not verify"


def _is_signed(receipt):
    signed = _canonical({name: value for name, value in receipt.items() if name != "signature"})
    try:
        VerifyKey(bytes.fromhex(receipt["key"])).verify(signed, bytes.fromhex(receipt["signature"]))
    except BadSignatureError:
        return False
    return True


def _is_erased(log):
    return bool(log) and log[-1].kind == "erased"


def _is_top(opened):
    return opened.body["charter"]["parent"] is None


def _answer(log):
    return _of(log, "passed")[-1].body["content"]["text"]


def _of(log, kind):
    return [event for event in log if event.kind == kind and event.body is not None]


def _canonical(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def _digest(value):
    return sha256(_canonical(value)).hexdigest()
