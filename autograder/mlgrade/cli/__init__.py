"""The `mlgrade` command: a thin layer over `mlgrade.api`."""

from mlgrade.cli.commands import main

__all__ = ["main"]
