"""The `ec` command. Its subcommands are entry points, loaded only when called or listed."""

import logging
import os
import signal
import sys
from importlib.metadata import entry_points
from typing import Any

import click

from ec.errors import InputError, Place

COMMANDS = "eventcalc.commands"


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(entry_points(group=COMMANDS).names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return next((entry.load() for entry in entry_points(group=COMMANDS, name=cmd_name)), None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise click.exceptions.Exit(128 + signal.SIGINT) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # so that the last flush is quiet
            raise click.exceptions.Exit(141) from None
        except OSError as error:
            problem = InputError(error.strerror or str(error), Place(str(error.filename)) if error.filename else None)
        except MemoryError:
            problem = InputError("this needs more memory than there is", hint="ask about less, or split the recording")
        except InputError as error:
            problem = error
        click.echo(problem, err=True)
        raise click.exceptions.Exit(1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="eventcalc")
@click.option("--allow-python", is_flag=True, help="Let knowledge files load Python files. Only for files you trust.")
@click.pass_context
def main(context: click.Context, allow_python: bool) -> None:
    """Exact probabilistic Event Calculus for assisted living."""
    if allow_python:
        from ec.syntax.extensions import allowing_python

        context.with_resource(allowing_python())
    for package in ("ec", "fault", "adl"):
        logger = logging.getLogger(package)
        logger.handlers = [logging.StreamHandler()]
        logger.setLevel(logging.INFO)
