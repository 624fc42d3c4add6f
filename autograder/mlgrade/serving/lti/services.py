"""An LMS's roster and gradebook, through pylti1p3."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from pylti1p3.assignments_grades import AssignmentsGradesService
from pylti1p3.exception import LtiException, LtiServiceException
from pylti1p3.grade import Grade
from pylti1p3.service_connector import ServiceConnector

from mlgrade.course.model import Platform
from mlgrade.errors import MlgradeError
from mlgrade.serving import outward
from mlgrade.serving.accounts import Account
from mlgrade.serving.lti import vocabulary
from mlgrade.serving.lti.keys import registration_for
from mlgrade.serving.lti.vocabulary import MEMBERS_SCOPE, RESULTS_SCOPE, SCORE_SCOPE

MAX_PAGES = 2000
_MEMBERS = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
# Otherwise Canvas counts each mark as a submission, which uses up an attempt and may be late.
_NO_SUBMISSION = {"https://canvas.instructure.com/lti/submission": {"new_submission": False}}


class Declined(MlgradeError):
    """The LMS is working, and will not do that."""


class _Connector(ServiceConnector):
    """Its tokens are its own. The library's are shared by all the clients of one issuer."""

    def __init__(self, course: Path, platform: Platform) -> None:
        super().__init__(registration_for(course, platform), outward.Session())
        self._tokens: dict[str, tuple[str, float]] = {}

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, until = self._tokens.get(scope_key, (None, 0))
        return token if time.monotonic() < until else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        self._tokens[scope_key] = access_token, time.monotonic() + 0.9 * float(expires_in)

    def get_paginated_data(self, *arguments: Any, **options: Any) -> Generator[Any, None, None]:
        for number, page in enumerate(super().get_paginated_data(*arguments, **options)):
            if number == MAX_PAGES:
                raise Declined(f"Its list goes on past {MAX_PAGES} pages.")
            yield page


class Services:
    """Each call raises Declined, or Unreachable if it is worth trying again soon."""

    def __init__(self, course: Path, platform: Platform) -> None:
        self._platform, self._connector = platform, _Connector(course, platform)

    def members(self, url: str) -> list[Account]:
        """Those who are active, once every page has come."""
        with self._explained():
            pages = self._connector.get_paginated_data([MEMBERS_SCOPE], url, accept=_MEMBERS)
            return [
                vocabulary.account_of(
                    self._platform.issuer,
                    one["user_id"],
                    one,
                    one.get("lis_person_sourcedid"),
                    one.get("roles"),
                )
                for page in pages
                for one in page["body"]["members"]
                if one.get("status", "Active") == "Active"
            ]

    def marks(self, column: str) -> dict[str, tuple[float, float]]:
        """The score and the maximum of each subject who has one."""
        with self._explained():
            return {
                str(one["userId"]): (
                    float(one["resultScore"]),
                    float(one.get("resultMaximum") or 1),
                )
                for one in self._gradebook(column, RESULTS_SCOPE).get_grades()
                if one.get("resultScore") is not None
            }

    def send(
        self, column: str, subject: str, score: float, points: float, submitted_at: datetime | None
    ) -> None:
        """Always a full mark, since any other clears one. Never a comment, since those add up."""
        grade = Grade().set_user_id(subject).set_score_given(score).set_score_maximum(points)
        grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")
        grade.set_timestamp(_stamp(datetime.now(timezone.utc))).set_extra_claims(_NO_SUBMISSION)
        if submitted_at:
            grade.set_submitted_at(_stamp(submitted_at))
        with self._explained():
            self._gradebook(column, SCORE_SCOPE).put_grade(grade)

    def _gradebook(self, column: str, scope: Any) -> AssignmentsGradesService:
        return AssignmentsGradesService(self._connector, {"scope": [scope], "lineitem": column})

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except LtiServiceException as error:
            status, is_the_token = error.response.status_code, "access token" in str(error)
            may_pass = is_the_token or status >= 500 or status in (401, 408, 429)
            kind = outward.Unreachable if may_pass else Declined
            raise kind(outward.said(error.response)) from error
        except (LtiException, ValueError, LookupError, TypeError, AttributeError) as error:
            raise outward.Unreachable(f"Its reply is not what LTI says: {error!r}") from error


def _stamp(time: datetime) -> str:
    return time.astimezone(timezone.utc).isoformat(timespec="milliseconds")
