"""Lets long work, however deep in its loops, tell a caller how far it has got."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

WHOLE = 1000
SECONDS_BETWEEN_REPORTS = 0.25


@dataclass
class _Work:
    progress: Callable[[int, int], object]
    reported_at: float
    done: float = 0.0
    step: tuple[float, float] = 0.0, 1.0
    """The start and the size of the step under way, as shares of the whole."""


_work: ContextVar[_Work | None] = ContextVar("work", default=None)


@contextmanager
def reporting(progress: Callable[[int, int], object] | None) -> Iterator[None]:
    """Call `progress(done, total)` a few times a second, and at the end. `done` never falls.

    With None, the work counts towards any report that is already under way.
    """
    if progress is None:
        yield
        return
    outer = _work.set(_Work(progress, monotonic()))
    try:
        yield
    finally:
        _work.reset(outer)
    progress(WHOLE, WHOLE)


def steps(items: Collection[Item]) -> Iterator[Item]:
    """The items, each of which counts for an equal share of the step under way."""
    if (work := _work.get()) is None:
        yield from items
        return
    start, size = work.step
    try:
        for number, item in enumerate(items):
            work.step = start + size * number / len(items), size / len(items)
            work.done = max(work.done, work.step[0])
            pulse()
            yield item
    finally:
        work.step = start, size


def pulse() -> None:
    """Report if it is time to, from a loop whose share of the work is not known."""
    work = _work.get()
    if work and monotonic() - work.reported_at >= SECONDS_BETWEEN_REPORTS:
        work.reported_at = monotonic()
        work.progress(int(work.done * WHOLE), WHOLE)
