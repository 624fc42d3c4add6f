"""A question whose answer draws."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace

from mlgrade.authoring import probes
from mlgrade.authoring.checks import Check, Example, Scenario
from mlgrade.authoring.question import Question
from mlgrade.authoring.source import Provided, SourceWithDependencies
from mlgrade_checks.checks.model import Probe, Rule
from mlgrade_checks.values.compare_plots import draws_something, same_drawing


@dataclass(frozen=True)
class Plot(Question):
    """A function that draws. Whatever the reference draws, the student's must draw too.

        Plot(plot_losses, points=2, prompt="Draw the losses.",
             checks=[Example("three steps", [3.0, 2.5, 2.4]), Generated("random", losses())])

    That is each series, bar and image, any scale that is not linear, a label or title wherever the
    reference has one, and a legend entry that holds the reference's own in any letter case.
    """

    _: KW_ONLY
    checks: Sequence[Check] = ()
    any_shape: bool = True

    may_stand_in = False

    @property
    def all_checks(self) -> Sequence[Check]:
        if self.checks or self.takes_inputs:
            return self.checks
        return [
            Example("draws something", weight=0, accept=draws_something),
            Example("draws the right thing", hidden=True),
        ]

    def stub(self, provided: Provided) -> SourceWithDependencies:
        stub = super().stub(provided)
        stub.imports.add("import matplotlib.pyplot as plt")
        return stub

    def own_probe(self) -> Probe:
        return self._looking_with("drawn_by")

    def picture_probe(self) -> Probe:
        return self._looking_with("picture_of")

    def rule(self, check: Check) -> Rule | None:
        return super().rule(check) or (None if isinstance(check, Scenario) else same_drawing)

    def _looking_with(self, look: str) -> Probe:
        source = (
            f"from mlgrade_checks.checks.drawing import {look}\n"
            "def probe(student, /, *args, **kwargs):\n"
            f"    return {look}(lambda: student.{self.id}(*args, **kwargs))"
        )
        return replace(probes.calling(self.reference), source=source, summarises=True)
