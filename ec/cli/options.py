"""Arguments and options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

# A missing file is bad input (exit 1), which its reader reports; it is not a wrong call.
FILE = click.Path(path_type=Path, readable=False)


class _Picture(click.Path):
    """A picture that cannot be drawn is refused before the work."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        from ec.plots import FORMATS, check_drawable

        if Path(value).suffix.lower() not in FORMATS:
            self.fail(f"end its name in {', '.join(FORMATS)}", param, ctx)
        check_drawable(Path(value))
        return Path(value)


PICTURE = _Picture()

knowledge_argument = click.argument("knowledge", type=FILE)
events_argument = click.argument("events", nargs=-1, type=FILE)
log_argument = click.argument("log", nargs=-1, required=True, type=FILE)

query = click.option("--query", "queries", multiple=True, metavar="TERM", help="What to ask, as in query/1.")
home = click.option("--home", type=FILE, metavar="SENSORS.csv", help="The home's sensors table.")
tz = click.option("--tz", metavar="ZONE", help="The home's time zone, such as Europe/Berlin.")
strict = click.option("--strict", is_flag=True, help="Refuse a log with any unusable line.")
separate = click.option(
    "--separate/--together", default=None, help="Take each events file as an episode of its own, or all as one."
)
extra_knowledge = click.option(
    "--knowledge",
    "extra_knowledge",
    multiple=True,
    type=FILE,
    metavar="FILE.pl",
    help="More knowledge. A file named like a bundled one replaces it.",
)
until = click.option("--until", metavar="TIME", help="Run on to this time, past the last event.")
out = click.option("--out", type=FILE, help="Write here instead of standard output.")
table_format = click.option(
    "--format",
    "table_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    help="table, for people, is the default, unless --out ends in .csv, .json or .parquet.",
)


def as_for_run(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that is given what `run` is."""
    for option in reversed((extra_knowledge, home, tz, strict, separate, until, table_format, out)):
        command = option(command)
    return command
