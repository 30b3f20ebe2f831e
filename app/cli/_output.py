"""What commands print: CSV, tables and progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

_QUIET_SECONDS = 2


def print_csv(frame: "pd.DataFrame") -> None:
    from covary.scoring.output import write_csv

    # On a terminal, the rows are their own sign of progress.
    with nullcontext() if sys.stdout.isatty() else progress_bar("Writing") as progress:
        write_csv(frame, sys.stdout.buffer, progress=progress)


def print_table(frame: "pd.DataFrame", title: str) -> None:
    click.echo(title)
    click.echo(frame.to_string(index=False, na_rep="-", float_format="{:.2f}".format) + "\n")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; elsewhere a line every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress as Bar

        with Bar(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    last = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _QUIET_SECONDS:
            click.echo(f"{label}: {done / total:.0%}", err=True)
            last = time.monotonic()

    yield report
