"""A course as its file and its sheets describe it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timezone, tzinfo
from pathlib import Path

from mlgrade.course import FILE
from mlgrade.course.people import Roster, suggestion
from mlgrade.errors import MlgradeError


@dataclass(frozen=True)
class Late:
    percent_per_day: float = 0
    grace_minutes: float = 0
    days_at_most: int | None = None


@dataclass(frozen=True)
class Category:
    weight: float
    drop_lowest: int = 0


@dataclass(frozen=True)
class Mail:
    host: str
    sender: str
    port: int = 587
    user: str = ""
    password_env: str = ""


@dataclass(frozen=True)
class Provider:
    """A sign-in service. `url` is OpenID Connect's issuer, or the hub's address."""

    url: str
    client_id: str
    client_secret_env: str


@dataclass(frozen=True)
class Platform:
    """An LMS in which we are registered as an LTI tool."""

    issuer: str
    client_id: str
    auth_url: str
    token_url: str
    keys_url: str
    deployment_ids: Sequence[str] = ()
    context_ids: Sequence[str] = ()
    token_audience: str = ""

    def has(self, deployment_id: str, context_id: str) -> bool:
        return deployment_id in self.deployment_ids and context_id in self.context_ids


@dataclass(frozen=True)
class SignIn:
    oidc: Provider | None = None
    jupyterhub: Provider | None = None
    lti: tuple[Platform, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.oidc or self.jupyterhub or self.lti)

    def platform(self, issuer: str, client_id: str) -> Platform | None:
        """Every hosted Canvas has the same issuer. A login need not name the client."""
        found = [p for p in self.lti if p.issuer == issuer and client_id in (p.client_id, "")]
        return found[0] if len(found) == 1 else None


@dataclass(frozen=True)
class Slot:
    """An assignment's place in the term. Its times are in the zone whose calendar counts the days.

    `source` is a built-in name or an absolute path. `groups` has each person's group, and the
    extensions are deadlines, by person and by section.
    """

    key: str
    source: str
    category: str = ""
    opens: datetime | None = None
    due: datetime | None = None
    uploads_per_day: int | None = None
    groups: Mapping[str, str] = field(default_factory=dict)
    extensions: Mapping[str, datetime] = field(default_factory=dict)
    section_extensions: Mapping[str, datetime] = field(default_factory=dict)
    excused: frozenset[str] = frozenset()
    members: Mapping[str, tuple[str, ...]] = field(init=False)

    def __post_init__(self) -> None:
        members: dict[str, tuple[str, ...]] = {}
        for person, group in self.groups.items():
            members[group] = (*members.get(group, ()), person)
        object.__setattr__(self, "members", members)

    @property
    def named(self) -> set[str]:
        """Everyone of whom it says anything."""
        return {*self.groups, *self.extensions, *self.excused}

    def team_of(self, person: str) -> tuple[str, ...]:
        """Their group's members, or themselves alone."""
        return self.members[self.groups[person]] if person in self.groups else (person,)

    def deadline_of(self, person: str, sections: Iterable[str]) -> datetime | None:
        if person not in self.extensions and not self.section_extensions:
            return self.due
        own = [self.extensions.get(person), *map(self.section_extensions.get, sections)]
        return max(filter(None, own), default=self.due)

    def has_opened(self, now: datetime) -> bool:
        return not self.opens or self.opens <= now


@dataclass(frozen=True)
class Course:
    """`slots` are in the file's order. `late` is None where the file has no such section.

    `files` are all that it was read from.
    """

    path: Path
    title: str
    roster: Roster
    slots: Mapping[str, Slot]
    zone: tzinfo | None = None
    slip_days: int = 0
    late: Late | None = None
    categories: Mapping[str, Category] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    notices: tuple[str, ...] = ()
    regrade_days: float = 7
    mail: Mail | None = None
    sign_in: SignIn = field(default_factory=SignIn)

    def slot(self, key: str) -> Slot:
        if key not in self.slots:
            advice = suggestion(key, self.slots) or f" It has {', '.join(self.slots)}."
            raise MlgradeError(f"{FILE} has no assignment {key!r}.{advice}")
        return self.slots[key]

    def marks(self, key: str) -> Path:
        """That assignment's output folder."""
        return self.path / "marks" / key

    def shown(self, time: datetime) -> str:
        return f"{time.astimezone(self.zone or timezone.utc):%a %d %b %Y, %H:%M %Z}"
