"""The helpers for tasks and child processes."""

import asyncio
import subprocess
import sys

import pytest

from moothall.threads import gather_or_cancel


async def fail_when_cancelled():
    try:
        await asyncio.Future()
    finally:
        raise OSError("While cleaning up")


async def test_the_first_error_is_raised_and_leaves_the_caller_uncancelled():
    async def fail():
        raise OSError("First")

    with pytest.raises(OSError, match="First"):
        await gather_or_cancel([fail_when_cancelled(), fail()])
    assert not asyncio.current_task().cancelling()


async def test_a_cancellation_is_not_lost_to_an_error_that_comes_with_it():
    gathering = asyncio.create_task(gather_or_cancel([fail_when_cancelled()]))
    await asyncio.sleep(0.01)
    gathering.cancel()
    await asyncio.wait([gathering])
    assert gathering.cancelled()


def test_a_child_whose_parent_ended_before_giving_orders_ends_quietly():
    script = "from moothall.parent_pipe import ParentPipe; ParentPipe(); print('went on')"
    ran = subprocess.run([sys.executable, "-c", script], input=b"", capture_output=True)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
