"""Read and write the keys and values that a room's members, or a team's rooms, share."""

import asyncio
import secrets
from typing import Any, Literal

from pydantic_core import to_jsonable_python

from moothall.config.problems import as_setup_error
from moothall.protocol import requests
from moothall.protocol.link import Link
from moothall.protocol.views.brief import Lease
from moothall.threads import run_on_loop


class SharedState:
    """Keys with JSON values, read exactly as they were written. `None` means no value.

    In an async function, await each call.
    """

    def __init__(
        self, hub: Link, lease: Lease, scope: Literal["room", "team"], *, private: bool = False
    ) -> None:
        """What is written to a `private` state is seen only in rooms with the same askers."""
        self._hub = hub
        self._lease = lease
        self._scope = scope
        self._private = private
        self._loop = asyncio.get_running_loop()

    def get(self, key: str, default: Any = None) -> Any:
        """Return the key's value, or `default` if it has none."""

        async def read() -> Any:
            found = await self._read(key)
            # The reply may hold the value under another key, if the key was redacted.
            return next(iter(found.values()), default)

        return run_on_loop(self._loop, read())

    def all(self) -> Any:
        """Return every key with its value."""
        return run_on_loop(self._loop, self._read(None))

    def set(self, key: str, value: Any) -> Any:
        """Set the key. A value of `None` removes it."""
        return run_on_loop(self._loop, self._write(key, value))

    def compare_and_set(self, key: str, expected: Any, value: Any) -> Any:
        """Set the key if it still holds `expected`, and return whether it did."""
        return run_on_loop(self._loop, self._write(key, value, compare=True, expected=expected))

    async def _read(self, key: str | None) -> dict[str, Any]:
        with as_setup_error():
            request = requests.ReadState(lease=self._lease, scope=self._scope, key=key)
        return await self._hub.request(request)

    async def _write(
        self, key: str, value: Any, *, compare: bool = False, expected: Any = None
    ) -> bool:
        with as_setup_error():
            request = requests.WriteState(
                lease=self._lease,
                scope=self._scope,
                nonce=secrets.token_hex(8),
                key=key,
                value=to_jsonable_python(value),
                compare=compare,
                expected=to_jsonable_python(expected),
                private=self._private,
            )
        return await self._hub.request(request)
