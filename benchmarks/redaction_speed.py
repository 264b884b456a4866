"""Measure how long it takes to redact tables of growing size, and in prose.

    python benchmarks/redaction_speed.py [WIKI.jsonl]

The tables are of invented customers, each with a note in free text. The time is that of finding,
replacing and storing under `redact: true`, with the model loaded. The prose is 2WikiMultiHopQA's.
"""

import asyncio
import csv
import io
import json
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from faker import Faker

from moothall.config.environment import Settings
from moothall.privacy.detection.kinds import parse_kinds
from moothall.privacy.redactor import Redactor
from moothall.store.local.originals import LocalOriginals

MEGABYTES = (1, 5, 10, 20)


def customers(seed: int) -> Iterator[dict[str, object]]:
    """No row repeats another, and each seed has its own, so that no cache helps."""
    fake = Faker("en_US")
    fake.seed_instance(seed)
    pick = fake.random.choice
    between = fake.random.randint
    # Faker takes minutes to make whole rows, so they are put together from its parts.
    makers = (fake.first_name, fake.last_name, fake.street_name, fake.date, fake.word)
    firsts, lasts, streets, dates, words = ([make() for _ in range(5000)] for make in makers)
    while True:
        first = pick(firsts)
        last = pick(lasts)
        mentioned = f"Spoke to {pick(firsts)} {pick(lasts)} today. " if between(0, 2) == 0 else ""
        yield {
            "id": between(10**8, 10**9),
            "name": f"{first} {last}",
            "email": f"{first}.{last}{between(1, 99)}@example.org".lower(),
            "phone": f"({between(200, 999)}) {between(200, 999)}-{between(1000, 9999)}",
            "Date of Birth": pick(dates),
            "ssn": f"{between(100, 665)}-{between(10, 99)}-{between(1000, 9999)}",
            "address": f"{between(1, 9999)} {pick(streets)}",
            "password": f"{pick(words)}{pick(words)}{between(0, 99)}",
            "paid": pick(dates),
            "amount": between(1, 10**5) / 100,
            "note": mentioned + " ".join(pick(words) for _ in range(6)).capitalize() + ".",
        }


def table(form: str, megabytes: float) -> str:
    file = io.StringIO()
    rows = customers(seed=int(10 * megabytes) + len(form))
    writer = csv.DictWriter(file, list(next(rows)))
    if form == "CSV":
        writer.writeheader()
    while file.tell() < megabytes * 1e6:
        if form == "CSV":
            writer.writerow(next(rows))
        else:
            print(json.dumps(next(rows)), file=file)
    return file.getvalue()


def new_redactor(folder: str) -> Redactor:
    place = Path(tempfile.mkdtemp(dir=folder))
    settings = Settings(home=place / "data", redaction_key_file=place / "key")
    redactor = Redactor(parse_kinds(True), LocalOriginals(settings).vault("", "room"))
    redactor.finder.prepare()
    return redactor


async def report(what: str, text: str, redactor: Redactor) -> str:
    start = time.perf_counter()
    cpu = time.process_time()
    clean = await redactor.redact(text)
    print(f"{what}: {time.perf_counter() - start:.2f} s ({time.process_time() - cpu:.2f} s of CPU)")
    return clean


async def main(folder: str) -> None:
    for form, size in (*(("CSV", size) for size in MEGABYTES), ("JSON Lines", 10)):
        clean = await report(f"{size} MB of {form}", table(form, size), new_redactor(folder))
        mentioned = re.findall(r"Spoke to (.*?) today", clean)
        left = [name for name in mentioned if re.search(r"[a-z]", name)]
        print(f"    {len(left)} of the {len(mentioned)} names in its notes are left, or a part is")

    for path in sys.argv[1:]:
        rows = map(json.loads, Path(path).read_text("utf-8").splitlines())
        paragraphs = {" ".join(text): None for row in rows for _, text in row["context"]}
        prose = "\n\n".join(paragraphs)[:20_000]
        redactor = new_redactor(folder)
        await report("20 kB of prose", prose, redactor)
        await report("The same again", prose, redactor)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(scratch))
