"""An instructor's own test, as a check."""

from dataclasses import KW_ONLY, dataclass

from mlgrade.authoring.checks import Check
from mlgrade.authoring.source import Function, Provided
from mlgrade.authoring.splitting.cases import probe_of
from mlgrade.authoring.splitting.rewriting import TestCode
from mlgrade_checks.checks.model import Probe
from mlgrade_checks.checks.split_tests import judge_test


@dataclass(frozen=True)
class TestCell(Check):
    """`uses` are the notebook's names that it reads, and its `weight` is its points."""

    name: str
    code: TestCode
    _: KW_ONLY
    hidden: bool
    weight: float
    uses: tuple[str, ...] = ()
    in_place: bool = False
    success: str = ""
    failure: str = ""

    accept = staticmethod(judge_test)

    def own_probe(self, reference: Function, provided: Provided) -> Probe:
        return probe_of(self.uses, self.in_place)
