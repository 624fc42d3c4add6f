"""The public checks of one upload, as the site shows them at once."""

from collections.abc import Collection

from mlgrade.grading.core import check_in_public
from mlgrade.grading.results import Result
from mlgrade.sandbox.runner import Runner
from mlgrade.workflows.grade_one import Grader


class PublicGrader(Grader):
    """Its results hold no marks. No hidden case is run, so none can bear on how long it takes."""

    def _passes(self, runner: Runner, ids: Collection[str]) -> Result:
        return check_in_public(runner, self._solution, ids)
