"""What looks like a slip in a command to grade, found before anything is changed."""

from collections.abc import Collection, Mapping, Sequence

from mlgrade.errors import MlgradeError
from mlgrade.importers.compiled import CompiledAssignment
from mlgrade.store.answers import plain
from mlgrade.store.outline import Outline
from mlgrade.store.people import HandIn
from mlgrade.submissions.belonging import is_for_another_assignment
from mlgrade.submissions.upload import receive

LOOKED_AT = 25
A_CLASS = 3


class Slip(MlgradeError):
    def __str__(self) -> str:
        return f"{self.args[0]} Nothing was changed. If it is no slip, add --force."


def require_its_questions(stored: Outline, now: Outline, folder: str) -> None:
    """Mending a prompt or a solution is usual. Changing both, or an id, makes another question."""

    def is_kept(id: str) -> bool:
        if id not in now.out_of:
            return False
        old, new = stored.part(id), now.part(id)
        texts = [
            (plain(a), plain(b)) for a, b in ((old.prompt, new.prompt), (old.answer, new.answer))
        ]
        return not any(a for a, _ in texts) or any(a and a == b for a, b in texts)

    kept = list(filter(is_kept, stored.out_of))
    if 2 * len(kept) < len(stored.out_of):
        raise Slip(
            f"{folder} holds marks for {len(stored.out_of)} questions, and this assignment has "
            f"only {len(kept)} of them. If it is a new one, choose another --out."
        )


def require_its_uploads(
    compiled: CompiledAssignment,
    present: Mapping[str, Sequence[HandIn]],
    known: Collection[str],
    name: str,
) -> None:
    """Among a class, one student's wrong file is theirs to mend, and is only listed."""
    keys = list(present)[:: -(-len(present) // LOOKED_AT)]
    uploads = (receive(present[key][0].listing) for key in keys)
    others = [
        key
        for key, upload in zip(keys, uploads, strict=True)
        if is_for_another_assignment(upload, compiled.required)
    ]
    would_replace = any(key in known for key in others)
    if 2 * len(others) > len(keys) and (would_replace or len(keys) >= A_CLASS):
        raise Slip(
            f"{len(others)} of the {len(keys)} uploads that were looked at in {name} are not for "
            f"{compiled.assignment.name}, such as that of {others[0]}. Is it the right download?"
        )
