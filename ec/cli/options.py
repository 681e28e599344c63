"""Arguments and options that several commands share."""

from pathlib import Path

import click

# A missing file is bad input (exit 1), which its reader reports; it is not a wrong call.
FILE = click.Path(path_type=Path, readable=False)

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
out = click.option("--out", type=FILE, help="Write here instead of standard output.")
table_format = click.option(
    "--format",
    "table_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    help="table, for people, is the default, unless --out ends in .csv, .json or .parquet.",
)
