"""The arguments and flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

LMSS = ("canvas", "moodle", "brightspace", "blackboard")
FOLDER = click.Path(file_okay=False, path_type=Path)
INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), help="Processes to use. [default: all cores]"
)
late = click.option("--late", type=INPUT_FILE, help="A lateness policy, in YAML.")
folder = click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
by = click.option("--by", metavar="NAME", help="Who did it, for the history. [default: your login]")


def _be_verbose(context: click.Context, option: click.Parameter, is_set: bool) -> None:
    if is_set:
        from mlgrade.cli.terminal import show_the_log

        show_the_log()


verbose = click.option(
    "--verbose",
    "-v",
    is_flag=True,
    expose_value=False,
    callback=_be_verbose,
    help="Log each step to standard error.",
)


scheduler = click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
force = click.option("--force", is_flag=True, help="Go on although it looks like a slip.")
host = click.option(
    "--host", default="127.0.0.1", show_default=True, help="The address to listen on."
)


def port(default: int) -> Callable[..., Any]:
    ports = click.IntRange(0, 65535)
    return click.option(
        "--port", type=ports, default=default, show_default=True, help="0 picks a free one."
    )


def export_target(command: Callable[..., Any]) -> Callable[..., Any]:
    flags = [
        click.option("--to", type=click.Choice(LMSS), required=True),
        click.option(
            "--roster", type=INPUT_FILE, required=True, help="The sheet that the LMS gave you."
        ),
        click.option(
            "--out",
            type=click.Path(dir_okay=False, path_type=Path),
            required=True,
            help="The file to import there.",
        ),
        click.option(
            "--rescale/--no-rescale",
            default=None,
            help="If the LMS's maximum differs: scale the marks to it, or send them as they are.",
        ),
        click.option("--partial", is_flag=True, help="Also send the totals that are not final."),
    ]
    for flag in reversed(flags):
        command = flag(command)
    return command
