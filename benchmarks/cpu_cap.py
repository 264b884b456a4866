"""Hold processes to a share of a core each: `cpu_cap.py SHARE PID...`.

It stops a process that is ahead of its share, and lets it go on once it is not. So it needs no
privileges, unlike a control group. Time that a process leaves unused is lost after a moment.
"""

import os
import signal
import sys
import time

from meters import own_cpu_of

TICK_SECONDS = 0.004
SAVED_SECONDS = 0.1


def hold_to_share(share: float, pids: list[int]) -> None:
    allowed = {pid: own_cpu_of(pid) for pid in pids}
    stopped = set()
    last_tick = time.monotonic()
    while True:
        time.sleep(TICK_SECONDS)
        now = time.monotonic()
        for pid in pids:
            used = own_cpu_of(pid)
            allowed[pid] = min(
                allowed[pid] + share * (now - last_tick), used + share * SAVED_SECONDS
            )
            is_ahead = used > allowed[pid]
            if is_ahead != (pid in stopped):
                os.kill(pid, signal.SIGSTOP if is_ahead else signal.SIGCONT)
                stopped ^= {pid}
        last_tick = now


if __name__ == "__main__":
    capped = list(map(int, sys.argv[2:]))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    print("Capped", file=sys.stderr, flush=True)
    try:
        hold_to_share(float(sys.argv[1]), capped)
    finally:
        for each in capped:
            os.kill(each, signal.SIGCONT)
