"""2,000 people at a screen a second, while an experimenter exports and watches."""

import asyncio
import math
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from statistics import median
from threading import Event

import uvloop

from benchmarks import cache
from benchmarks.experimenter import Experimenter
from benchmarks.findings import Finding, WrongResultError, at_most, duration, figure, percentile
from benchmarks.people import Person, check_stored, stored_by_covary
from benchmarks.processes import cpu_seconds, memory_readings
from benchmarks.servers import WORKERS
from benchmarks.wire import connected
from support.server import serving

STUDY = "/admin/studies/salad-bar"
LINGER_SECONDS = 2
"""For how long the participant's page lets a trial's answer wait in its outbox."""
_ARRIVALS_PER_SECOND = 100
_PATIENCE_SECONDS = 30


class Crowd:
    """Everyone starts at a random point in the study, and whoever finishes is replaced."""

    def __init__(self, port, size, seconds, linger, arrivals):
        self._port, self.size, self._linger, self._rng = port, size, linger, Random(0)
        self.seconds, self._ramp = seconds, size / arrivals
        self.people, self.waits, self.admissions, self.errors = [], [], [], Counter()

    async def gather(self, when_full=lambda: None):
        """Saves are timed from a second after the last of the first arrivals is in."""
        self._full = self._over = math.inf
        seated = [asyncio.Event() for _ in range(self.size)]
        async with asyncio.timeout(self._ramp + self.seconds + _PATIENCE_SECONDS):
            seats = asyncio.gather(*(self._seat(*seat) for seat in enumerate(seated)))
            for event in seated:
                await event.wait()
            await asyncio.sleep(1)
            self._full = time.monotonic()
            self._over = self._full + self.seconds
            when_full()
            await seats

    async def _seat(self, number, seated):
        await asyncio.sleep(number / self.size * self._ramp)
        midway = True
        while time.monotonic() < self._over:
            self.people.append(person := Person.numbered(len(self.people)))
            try:
                async with connected(self._port) as line:
                    arrived = time.monotonic()
                    await person.enrol(line)
                    self.admissions.append(time.monotonic() - arrived)
                    if midway:
                        await person.save(line, self._rng.randrange(1, len(person.script)))
                    seated.set()
                    await self._answer(person, line)
            except (WrongResultError, OSError, EOFError) as error:
                self.errors[repr(error)] += 1
                seated.set()
                return
            midway = False

    async def _answer(self, person, line):
        """A save's wait counts from when it was due, so a slow server cannot slow the pace."""
        answered_at = time.monotonic() + self._screen()
        while not person.has_finished:
            due, count = answered_at + self._linger, 0
            while answered_at <= due and person.acknowledged + count < len(person.script):
                if not person.script.is_trial[person.acknowledged + count]:
                    due = answered_at
                answered_at, count = answered_at + self._screen(), count + 1
            await asyncio.sleep(min(due, self._over) - time.monotonic())
            if due > self._over:
                return await asyncio.sleep(0.01)
            await person.save(line, count)
            if due > self._full:
                self.waits.append(time.monotonic() - due)
        return None

    def _screen(self):
        return self._rng.uniform(0.5, 1.5)


@contextmanager
def _at_work(server):
    """One experimenter downloads responses.csv again and again, and another opens the results."""
    over, done = Event(), Counter()
    exporter, watcher = Experimenter(server), Experimenter(server)
    watcher.open(f"{STUDY}/results")

    def export():
        while not over.is_set():
            exporter.download(f"{STUDY}/data/responses.csv", compressed=True)
            done["exports"] += 1

    def watch():
        while not over.wait(1):
            watcher.open(STUDY if done["pages"] % 2 else f"{STUDY}/results")
            done["pages"] += 1

    with ThreadPoolExecutor() as pool:
        jobs = [pool.submit(export), pool.submit(watch)]
        try:
            yield done
        finally:
            over.set()
    for job in jobs:
        job.result()


def check(crowd, server):
    if crowd.errors:
        cache.say(f"Errors: {dict(crowd.errors)}")
    check_stored(crowd.people, stored_by_covary(server.database_url))


def describe_waits(crowd):
    saves = figure(len(crowd.waits) / crowd.seconds)
    middle, longest = duration(median(crowd.waits)), duration(max(crowd.waits))
    # Saves go first, so a server that falls behind could look well by letting people in late.
    admission = duration(max(crowd.admissions))
    return f"{saves} saves/s; median {middle}, longest {longest}; longest enrolment {admission}"


def _beside_an_experimenter(work, scale, linger):
    with cache.scratch() as folder:
        data = cache.copy_of("salad-bar", scale(10_000), folder / "data")
        with serving(data, "salad-bar", workers=WORKERS) as server:
            crowd = Crowd(server.port, scale(2000), scale(30), linger, scale(_ARRIVALS_PER_SECOND))
            with memory_readings(server.process.pid, every=1) as memory, _at_work(server) as done:
                cpu, start = cpu_seconds(server.process.pid), time.monotonic()
                uvloop.run(crowd.gather())
                cores = (cpu_seconds(server.process.pid) - cpu) / (time.monotonic() - start)
            check(crowd, server)
    work, slow = f"{crowd.size:,} {work}", 1000 * percentile(crowd.waits, 99)
    meanwhile = f"{done['exports']} exports and {done['pages']} dashboard pages; {cores:.1f} cores"
    yield Finding(
        f"{work}: 99% of saves", describe_waits(crowd), meanwhile, slow, at_most(250, " ms")
    )
    yield Finding(f"{work}: errors", "", "", crowd.errors.total(), at_most(0, ""))
    yield Finding(f"{work}: peak memory", "", "", max(memory), at_most(1000, " MB"))


def crowd(scale):
    yield from _beside_an_experimenter("at once", scale, LINGER_SECONDS)


def eager_crowd(scale):
    """As in browsers that block storage, which send each answer at once."""
    yield from _beside_an_experimenter("at once, a save to a screen", scale, 0)
