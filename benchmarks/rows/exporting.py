"""responses.csv of 10,000 participants, beside a plain copy of its rows from SQLite."""

import csv
import filecmp
import sqlite3
import time
from contextlib import closing
from statistics import median

from benchmarks import cache
from benchmarks.experimenter import Experimenter
from benchmarks.findings import Finding, at_most, duration, require
from benchmarks.processes import memory_readings
from benchmarks.servers import WORKERS
from support.server import serving

_ADDRESS = "/admin/studies/salad-bar/data/responses.csv"
_ROUNDS = 3


def _download(experimenter, file):
    start = time.perf_counter()
    with file.open("wb") as stream:
        experimenter.download(_ADDRESS, stream)
    return time.perf_counter() - start


def _copy(database, table, file):
    start = time.perf_counter()
    with closing(sqlite3.connect(database)) as connection, file.open("w", newline="") as stream:
        rows, writer = connection.execute(f"SELECT * FROM {table}"), csv.writer(stream, _Lines)
        writer.writerow(column[0] for column in rows.description)
        writer.writerows(rows)
    return time.perf_counter() - start


class _Lines(csv.excel):
    lineterminator = "\n"


def _store_flat(file, database):
    """The exported rows, ready made, in one table. Returns their number."""
    with file.open(newline="") as stream, closing(sqlite3.connect(database)) as connection:
        header = next(rows := csv.reader(stream))
        connection.execute(f"CREATE TABLE responses ({', '.join(f'[{name}]' for name in header)})")
        slots = ", ".join(["nullif(?, '')"] * len(header))
        count = connection.executemany(f"INSERT INTO responses VALUES ({slots})", rows).rowcount
        connection.commit()
    return count


def _peak_megabytes(server, experimenter, file):
    with memory_readings(server.process.pid, every=0.1) as memory:
        _download(experimenter, file)
    return max(memory)


def export(scale):
    few, many = scale(1000), scale(10_000)
    with cache.scratch() as folder:
        ours, theirs, flat = folder / "ours.csv", folder / "theirs.csv", folder / "flat.sqlite"
        data = cache.copy_of("salad-bar", few, folder / "few")
        with serving(data, "salad-bar", workers=WORKERS) as server:
            small = _peak_megabytes(server, Experimenter(server), ours)
        data = cache.copy_of("salad-bar", many, folder / "many")
        with serving(data, "salad-bar", workers=WORKERS) as server:
            experimenter = Experimenter(server)
            large = _peak_megabytes(server, experimenter, ours)
            rows, first = _store_flat(ours, flat), experimenter.download(_ADDRESS)
            rounds = [
                (
                    _download(experimenter, ours),
                    _copy(data / "covary.sqlite", "answers", theirs),
                    _copy(flat, "responses", theirs),
                )
                for _ in range(_ROUNDS)
            ]
        require(rows == many * 129, f"The export has {rows:,} rows.")
        require(filecmp.cmp(ours, theirs, shallow=False), "The two files differ.")
    download, raw, plain = map(median, zip(*rounds, strict=True))
    work, took = f"Download responses.csv, {rows:,} rows", duration(download)
    yield Finding(work, took, f"the same rows {duration(plain)}", download / plain, at_most(2))
    yield Finding(work, took, f"the raw answers table {duration(raw)}", download / raw)
    yield Finding("Its first bytes", duration(first), f"its last {took}", first / download)
    yield Finding(
        "The server's peak memory meanwhile",
        f"{large:.0f} MB",
        f"with {few:,} participants {small:.0f} MB",
        large / small,
        at_most(1.25),
    )
