"""`ec check`."""

from pathlib import Path
from typing import Any

import click

from ec.cli import options
from ec.cli.run import run_options


@click.command()
@options.knowledge_argument
@options.events_argument
@options.query
@run_options
def check(
    knowledge: Path, extra_knowledge: tuple[Path, ...], table_format: str | None, out: Path | None, **given: Any
) -> None:
    """Find the mistakes in a knowledge file, and run its `% expect:` lines."""
    from ec.checker import examine
    from ec.cli.output import write_table, write_text

    review = examine([knowledge, *extra_knowledge], **given)
    table_format = table_format or (out.suffix.lower()[1:] if out else "table")
    if table_format in ("csv", "json", "parquet"):
        write_table(review.table, table_format, out)
    else:
        write_text("".join(f"{finding}\n" for finding in review.findings), out)
    click.echo(review.summary, err=True)
    if any(finding.is_error for finding in review.findings):
        raise SystemExit(1)
