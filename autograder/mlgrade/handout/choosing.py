"""Which kind of handout an assignment has."""

import functools

from mlgrade.handout.base import Handout
from mlgrade.handout.imported import ImportedHandout
from mlgrade.handout.own import OwnHandout
from mlgrade.handout.package import PackageHandout
from mlgrade.importers.compiled import CompiledAssignment


@functools.lru_cache(maxsize=1)  # a class's judges inherit it
def handout_of(compiled: CompiledAssignment) -> Handout:
    if compiled.assignment.is_imported:
        return ImportedHandout(compiled)
    return PackageHandout(compiled) if compiled.assignment.tree.paths else OwnHandout(compiled)
