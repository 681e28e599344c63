"""`ec run` and `ec export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ec.cli import options

until = click.option("--until", metavar="TIME", help="Run on to this time, past the last event.")


def run_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options of every command that is given what `run` is."""
    shared = options.extra_knowledge, options.home, options.tz, options.strict, options.separate, until
    for option in reversed((*shared, options.table_format, options.out)):
        command = option(command)
    return command


@click.command()
@options.knowledge_argument
@options.events_argument
@options.query
@click.option("--mode", type=click.Choice(["smooth", "filter", "best"]), default="smooth", show_default=True)
@run_options
@click.option("--plot", type=options.FILE, metavar="FILE", help="Also draw the result: .png, .svg, .pdf or .html.")
def run(
    knowledge: Path,
    extra_knowledge: tuple[Path, ...],
    table_format: str | None,
    out: Path | None,
    plot: Path | None,
    mode: str,
    **given: Any,
) -> None:
    """Answer the queries of a knowledge file over a stream of events."""
    from ec.checker import checked
    from ec.cli.output import write_table
    from ec.inference import answer

    if plot:
        from ec.charts import draw
        from ec.plots import FORMATS, save

        if plot.suffix.lower() not in FORMATS:
            raise click.BadParameter(f"end its name in {', '.join(FORMATS)}", param_hint="--plot")
    problem = checked([knowledge, *extra_knowledge], **given)
    table = answer(problem, mode)
    write_table(table, table_format, out)
    if table.empty:
        cause = "ec explain says why" if problem.stream.rows else "there are no events; name their file after the .pl"
        click.echo(f"No query is ever above probability 0: {cause}.", err=True)
    if plot:
        save(draw(problem, mode), plot)


@click.command()
@options.knowledge_argument
@options.events_argument
@options.query
@options.extra_knowledge
@options.home
@options.tz
@options.strict
@until
@options.out
def export(knowledge: Path, extra_knowledge: tuple[Path, ...], out: Path | None, **given: Any) -> None:
    """Write the equivalent plain program, for stock problog."""
    import ec
    from ec.cli.output import write_text

    write_text(ec.export([knowledge, *extra_knowledge], warn=True, **given), out)
