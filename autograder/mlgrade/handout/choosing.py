"""Which kind of handout an assignment has."""

import functools

from mlgrade.handout.base import Handout
from mlgrade.handout.imported import ImportedHandout
from mlgrade.handout.own import OwnHandout
from mlgrade.handout.package import PackageHandout
from mlgrade.importers.compiled import Exam


@functools.lru_cache(maxsize=1)  # a class's judges inherit it
def handout_of(exam: Exam) -> Handout:
    if exam.assignment.is_imported:
        return ImportedHandout(exam)
    return PackageHandout(exam) if exam.assignment.tree.paths else OwnHandout(exam)
