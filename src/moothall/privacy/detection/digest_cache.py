"""Cache results about texts, without keeping the texts."""

import os
import threading
from collections import OrderedDict
from hashlib import blake2b
from typing import Generic, TypeVar

T = TypeVar("T")


class DigestCache(Generic[T]):
    """A bounded cache by keyed digests, so that no text which is erased elsewhere stays here."""

    def __init__(self, max_size: int) -> None:
        self._max_size = max_size
        self._key = os.urandom(16)
        self._lock = threading.Lock()
        self._values: OrderedDict[bytes, T] = OrderedDict()

    def get(self, text: str) -> T | None:
        return self._values.get(self._digest(text))

    def put(self, text: str, value: T) -> None:
        digest = self._digest(text)
        with self._lock:
            self._values[digest] = value
            if len(self._values) > self._max_size:
                self._values.popitem(last=False)

    def _digest(self, text: str) -> bytes:
        return blake2b(text.encode(errors="surrogatepass"), key=self._key, digest_size=16).digest()
