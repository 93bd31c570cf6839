"""A thread-safe cache that computes each result once."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, Protocol, TypeVar, cast

from evalgui.data.progress import report_progress

T = TypeVar("T")
_MISSING = object()
_EXPENSIVE_SECONDS = 0.005


class ResultCache:
    """A thread-safe LRU cache. Concurrent requests for one key wait for a single computation.

    Cheap and expensive results are evicted separately, each beyond `capacity` entries, so that the
    many cheap results of a threshold drag cannot evict the expensive ones.
    """

    def __init__(self, capacity: int = 2000) -> None:
        self._capacity = capacity
        self._cheap_entries: OrderedDict[Hashable, Any] = OrderedDict()
        self._expensive_entries: OrderedDict[Hashable, Any] = OrderedDict()
        self._key_locks: dict[Hashable, Lock] = {}
        self._lock = Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._cheap_entries or key in self._expensive_entries

    def get_or_compute(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if (value := self._lookup(key)) is not _MISSING:
                return cast(T, value)
            key_lock = self._key_locks.setdefault(key, Lock())
        while not key_lock.acquire(timeout=0.05):
            report_progress()
        try:
            with self._lock:
                value = self._lookup(key)
            if value is _MISSING:
                start_time = time.thread_time()
                value = compute()
                self._store(
                    key, value, is_expensive=time.thread_time() - start_time > _EXPENSIVE_SECONDS
                )
            return cast(T, value)
        finally:
            with self._lock:
                self._key_locks.pop(key, None)
            key_lock.release()

    def _lookup(self, key: Hashable) -> object:
        for entries in (self._cheap_entries, self._expensive_entries):
            if key in entries:
                entries.move_to_end(key)
                return entries[key]
        return _MISSING

    def _store(self, key: Hashable, value: object, *, is_expensive: bool) -> None:
        with self._lock:
            entries = self._expensive_entries if is_expensive else self._cheap_entries
            entries[key] = value
            if len(entries) > self._capacity:
                entries.popitem(last=False)


class _HasCache(Protocol):
    @property
    def cache(self) -> ResultCache: ...


Owner = TypeVar("Owner", bound=_HasCache)


def memoize_on_argument(compute: Callable[[Owner], T]) -> Callable[[Owner], T]:
    """Decorate a one-argument function to store its result in the argument's `cache`."""

    @wraps(compute)
    def get_cached(owner: Owner) -> T:
        return owner.cache.get_or_compute(compute, lambda: compute(owner))

    return get_cached
