"""The dashboard with all its parts and charts, just after one more participant has finished."""

import time
from contextlib import closing
from itertools import count
from statistics import median

from benchmarks import cache
from benchmarks.experimenter import Experimenter
from benchmarks.findings import Finding, at_most, duration, require
from benchmarks.servers import WORKERS
from covary.storage.database import Database
from support.server import serving
from support.studies import take_part

PAGES = {"Overview": "/admin/studies/salad-bar", "Results tab": "/admin/studies/salad-bar/results"}
_ROUNDS = 7


def _times(size):
    times, seeds = {name: [] for name in PAGES}, count()
    with (
        cache.scratch() as folder,
        serving(
            cache.copy_of("salad-bar", size, folder / "d"), "salad-bar", workers=WORKERS
        ) as server,
        closing(Database(server.database_url)) as database,
    ):
        experimenter = Experimenter(server)
        for name, path in PAGES.items():
            earlier = experimenter.open(path)
            for _ in range(_ROUNDS):
                # Every cue is called a cause, so that no rule excludes them.
                take_part(database, "salad-bar", seed=next(seeds), ratings=[0.5] * 9)
                start = time.perf_counter()
                page = experimenter.open(path)
                times[name].append(time.perf_counter() - start)
                require(_analysed(page) == _analysed(earlier) + 1, "The page was out of date.")
                earlier = page
    return {name: median(seconds) for name, seconds in times.items()}


def _analysed(page):
    return int(page.split('class="muted lead">')[1].split()[0].replace(",", ""))


def dashboard(scale):
    few, many = scale(100), scale(10_000)
    small, large = _times(few), _times(many)
    for name, seconds in large.items():
        work, beside = f"{name} with {many:,}", f"with {few:,}: {duration(small[name])}"
        yield Finding(work, duration(seconds), beside, seconds / small[name], at_most(2))
        yield Finding(f"{work}: time", "", "", seconds, at_most(1, " s"))
