"""The judge's side of a run's downloads: which of the kept replies it gets, and when."""

from mlgrade.downloads.replies import Reply, Request
from mlgrade.downloads.store import Audience, Store
from mlgrade.sandbox.downloading import FOLDER
from mlgrade.sandbox.messages import Served


class Courier:
    """Serves what is for students as data, and hands over the rest only while a check runs."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @property
    def data(self) -> dict[str, str]:
        return {f"{FOLDER}/{key}": str(self.store.body_of(key)) for key in self.served.replies}

    @property
    def served(self) -> Served:
        kept = self.store.given_to(Audience.STUDENTS)
        return Served(
            {key: (one.status, one.headers) for key, one in kept.items()},
            list(self.store.downloads(Audience.STUDENTS)),
            judge_has_more=len(self.store.given_to(Audience.HIDDEN_CHECKS)) > len(kept),
        )

    def reply_to(self, request: Request, during: Audience, is_from_a_check: bool) -> Reply | None:
        """A student's process can claim anything, so only the judge's own `during` counts."""
        return self.store.reply_to(request, during)


class Fetcher(Courier):
    """For the solution alone: it fetches whatever that asks for, and notes whom it is for."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.audiences: dict[str, Audience] = {}

    @property
    def served(self) -> Served:
        return Served({}, [], judge_has_more=True)

    def reply_to(self, request: Request, during: Audience, is_from_a_check: bool) -> Reply:
        """Raises NotKept."""
        from mlgrade.downloads.fetching import reply_for

        # In a hidden check, even the answer's own download may be one of the hidden inputs.
        is_the_answers = during is Audience.PUBLIC_CHECKS and not is_from_a_check
        audience = Audience.STUDENTS if is_the_answers else during
        reply = reply_for(self.store, request)
        self.audiences[request.key] = min(audience, self.audiences.get(request.key, audience))
        return reply

    def settle(self) -> None:
        """What the solution no longer asks for is no longer served."""
        for key, kept in list(self.store.kept.items()):
            self.store.keep(key, kept._replace(audience=self.audiences.get(key, Audience.STAFF)))
