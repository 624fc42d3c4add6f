"""What happens around every command: its settings, and its errors as messages."""

import atexit
import gc
import io
import logging
import os
import sys
from typing import Any

import click

from mlgrade.cli.options import verbose
from mlgrade.errors import MlgradeError


class Commands(click.Group):
    def add_command(self, cmd: click.Command, name: str | None = None) -> None:
        super().add_command(verbose(cmd), name)

    def invoke(self, ctx: click.Context) -> Any:
        # The problems are tiny, and the cores are better spent on more students.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        os.environ["MPLBACKEND"] = "Agg"  # a reference that draws must open no window
        os.environ["PLOTLY_RENDERER"] = "json"  # nor a browser, for which it would wait
        gc.set_threshold(200_000)  # imports make no garbage, and looking for it slows them
        atexit.register(gc.freeze)  # nor is it worth collecting on the way out
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # not every terminal has every letter
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except UnicodeEncodeError as error:
            advice = "This locale cannot spell a file's name. Set PYTHONUTF8=1, and run it again."
            raise click.ClickException(advice) from error
        except (MlgradeError, OSError) as error:
            from mlgrade.cli.terminal import printable

            logging.getLogger(__name__).debug("The command failed.", exc_info=error)
            advice = (
                ""
                if isinstance(error, MlgradeError)
                else "\nMend that, then run the same command again."
            )
            raise click.ClickException(printable(f"{error}{advice}")) from error
