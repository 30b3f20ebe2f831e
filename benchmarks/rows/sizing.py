"""What participants cost on PostgreSQL, for sizing a large deployment."""

import time
from contextlib import closing
from statistics import median

import psycopg
import uvloop
from sqlalchemy import Text, cast, func, insert, literal, select, update

from benchmarks import cache
from benchmarks.findings import Finding, at_most, duration, percentile, require
from benchmarks.processes import cpu_seconds, megabytes, memory_readings
from benchmarks.rows.crowd import LINGER_SECONDS, Crowd, check, describe_waits
from benchmarks.servers import WORKERS, postgres_pid
from covary.storage.database import open_database
from covary.storage.enrolment import Arrival, enrol
from covary.storage.tables.participants import participants, places
from covary.study.sources import load_study
from support.postgres import running_postgres
from support.server import serving
from support.storage import held
from support.studies import open_study, take_part

_ENROLMENTS = 100


def postgresql(scale):
    yield from _at_a_human_pace(scale)
    yield from _enrolment(scale)


def _at_a_human_pace(scale):
    with (
        cache.scratch() as folder,
        running_postgres(fsync=True) as postgres,
        serving(
            folder / "data", "salad-bar", workers=WORKERS, DATABASE_URL=postgres.new_database()
        ) as server,
        psycopg.connect(server.database_url, autocommit=True) as watcher,
    ):
        pids, readings = (server.process.pid, postgres_pid(postgres)), []

        def read():
            log = watcher.execute("SELECT pg_current_wal_lsn() - '0/0'").fetchone()[0]
            readings.append([*map(cpu_seconds, pids), float(log)])

        crowd = Crowd(server.port, scale(500), scale(20), LINGER_SECONDS, arrivals=scale(40))
        idle = megabytes(server.process.pid)
        with memory_readings(server.process.pid, every=1) as memory:
            uvloop.run(crowd.gather(when_full=read))
            read()
        check(crowd, server)
        size, answers, connections = watcher.execute(
            "SELECT pg_database_size(current_database()), (SELECT count(*) FROM answers),"
            " (SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database())"
        ).fetchone()
    web, database, log = ((b - a) / crowd.seconds for a, b in zip(*readings, strict=True))
    work, slow = f"{crowd.size:,} at once on PostgreSQL", 1000 * percentile(crowd.waits, 99)
    yield Finding(f"{work}: 99% of saves", describe_waits(crowd), "", slow, at_most(250, " ms"))
    yield Finding(f"{work}: errors", "", "", crowd.errors.total(), at_most(0, ""))
    yield Finding(f"{work}: cores", f"Covary {web:.2f}, PostgreSQL {database:.2f}")
    yield Finding(f"{work}: Covary's memory", f"{max(memory):.0f} MB, from {idle:.0f} MB idle")
    yield Finding(
        f"{work}: the database",
        f"{connections} connections; {log / 1e6:.2f} MB/s of log; "
        f"{size / 1e6:.0f} MB for {len(crowd.people):,} plans and {answers:,} answers",
    )


def _enrolment(scale):
    """A study's enrolments take turns, so the time of one bounds their rate."""
    with (
        running_postgres(fsync=True) as postgres,
        closing(open_database(postgres.new_database())) as database,
    ):
        open_study(database, load_study("salad-bar"))
        take_part(database, "salad-bar", answers=1)
        active, seconds = 0, []
        for wanted in map(scale, (2000, 10_000, 30_000, 100_000)):
            with database.write() as connection:
                _copy_the_first(connection, active + 1, wanted)
                connection.exec_driver_sql("ANALYZE")
            active = wanted
            seconds.append(median(_enrol(database) for _ in range(_ENROLMENTS)))
            work = f"One enrolment on PostgreSQL with {active:,} under way"
            yield Finding(work, f"{duration(seconds[-1])}, so {1 / seconds[-1]:.0f} a second")
        expected = 1 + active + len(seconds) * _ENROLMENTS
        require(held(database, "salad-bar").total() == expected, "The places were miscounted.")
    yield Finding(work, "", f"with {scale(2000):,}", seconds[-1] / seconds[0], at_most(2))


def _copy_the_first(connection, first, last):
    name = literal("copy-") + cast(func.generate_series(first, last), Text)
    same = [column for column in participants.c if column.name not in ("id", "name")]
    rows = select(name, *same).where(participants.c.id == 1)
    connection.execute(insert(participants).from_select([participants.c.name, *same], rows))
    theirs = places.c.condition.in_(rows.with_only_columns(participants.c.condition))
    connection.execute(update(places).where(theirs).values(taken=places.c.taken + last - first + 1))


def _enrol(database):
    start = time.perf_counter()
    with database.write() as connection:
        enrol(connection, "salad-bar", Arrival())
    return time.perf_counter() - start
