"""Keeping a student one student: whose each upload is, and which of theirs counts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mlgrade.store.people import HandIn, Origin, Student
from mlgrade.store.records import Record
from mlgrade.store.uploads import digest_of_upload
from mlgrade.submissions.sheets import identity, squash
from mlgrade.submissions.upload import Upload, receive


class Received(NamedTuple):
    hand_in: HandIn
    digest: str
    upload: Upload


def by_student(
    hand_ins: Sequence[HandIn], known: Sequence[Student], notices: list[str]
) -> dict[str, list[HandIn]]:
    """Each under the key that its student already has, if it is surely theirs."""
    owners: dict[tuple[str, ...], dict[str, Student]] = defaultdict(dict)
    for student in known:
        for sign in _signs(student):
            owners[sign][student.key] = student
    stems = Counter(one.student.name for one in hand_ins)
    found: dict[str, list[HandIn]] = defaultdict(list)
    for hand_in in sorted(hand_ins, key=lambda one: not one.student.ids):
        student = hand_in.student
        fits = (list(owners[sign].values()) for sign in _required(student))
        if owner := next((one[0] for one in fits if len(one) == 1), None):
            student = _as_known(student, owner)
        elif stems[student.name] > 1 and student.key.startswith(f"{student.name}."):
            student = replace(student, key=student.name)  # one stem, and several endings
        elif alike := [] if student.ids else [k for k in known if _is_alike(student, k)]:
            notices.append(
                f"{student.key} is taken for a new student. If it is the work of {alike[0].key}, "
                f"drop it with `mlgrade drop`, and grade it again under the name {alike[0].key}."
            )
        for sign in _signs(student) if student.ids else ():
            owners[sign][student.key] = student
        found[student.key].append(replace(hand_in, student=student))
    return dict(sorted(found.items(), key=lambda item: identity(item[0])))


def _lms_ids(student: Student) -> list[tuple[str, ...]]:
    # Moodle numbers its groups and its participants alike. Staff often share a dummy `sid`.
    return [
        (kind, identity(id), squash(student.name) if kind in ("moodle", "sid") else "")
        for kind, id in student.ids.items()
    ]


def _signs(student: Student) -> list[tuple[str, ...]]:
    called = [("called", identity(name)) for name in (student.key, *student.ids.values())]
    plain = [] if student.ids else [("plain", identity(student.key))]
    return [("key", student.key), *_lms_ids(student), *called, *plain]


def _required(student: Student) -> list[tuple[str, ...]]:
    """Surest first. A plain file is a student's if it is named after their key or an id."""
    if student.ids:
        plain = [("plain", identity(name)) for name in (student.key, *student.ids.values())]
        return [("key", student.key), *_lms_ids(student), *plain]
    return [("key", student.key), ("called", identity(student.name))]


def _as_known(student: Student, owner: Student) -> Student:
    if student.ids or not owner.ids:
        return replace(student, key=owner.key)
    return replace(owner, submitted_at=student.submitted_at, marked_late=False)


def _is_alike(new: Student, old: Student) -> bool:
    """The same name, or the key with something added, as in s29_v2."""
    is_a_copy = new.key.startswith(old.key) and not new.key[len(old.key) :][:1].isalnum()
    return is_a_copy or (len(new.name) == len(old.name) and squash(new.name) == squash(old.name))


def latest(
    hand_ins: Sequence[HandIn],
    current: Record | None,
    earlier: Sequence[tuple[str, Origin]],
    is_insisted_on: bool,
) -> Received | None:
    """What now counts as one student's work, or None if all of this has been replaced.

    `earlier` are the digests and origins of all that was ever graded as theirs.
    """
    origins = [origin for _, origin in earlier]
    each = [_received(without_replaced_files(one, origins)) for one in hand_ins]

    def is_replaced(one: Received) -> bool:
        if not current or is_insisted_on or one.digest == current.upload:
            return False
        origin = one.hand_in.origin
        is_known = any(one.digest == digest and origin.order <= o.order for digest, o in earlier)
        return is_known or any(map(origin.precedes, origins))

    left = [one for one in each if not is_replaced(one)]
    new = [one for one in left if not current or one.digest != current.upload] or left[:1]
    if len(new) > 1:
        new = [one for one in [_together(new)] if not is_replaced(one)]
    return new[0] if new else None


def _received(hand_in: HandIn) -> Received:
    upload = receive(hand_in.listing)
    return Received(hand_in, digest_of_upload(upload), upload)


def without_replaced_files(hand_in: HandIn, origins: Sequence[Origin]) -> HandIn:
    """A file that was once graded under the name that a newer one has now taken."""
    graded_as = {(own, name) for origin in origins for own, name in origin.names.items()}
    names = hand_in.origin.names
    gone = {
        own for own, name in names.items() if any((o, name) in graded_as for o in names if o != own)
    }
    return replace(
        hand_in,
        listing=tuple(listed for listed in hand_in.listing if listed.name not in gone),
        origin=replace(hand_in.origin, names={o: n for o, n in names.items() if o not in gone}),
    )


def _together(several: Sequence[Received]) -> Received:
    """Nothing says which of them is the later, so the best will count."""
    first = several[0].hand_in
    listing = tuple(listed for one in several for listed in one.hand_in.listing)
    names = " and ".join(one.hand_in.listing[0].name for one in several if one.hand_in.listing)
    note = f"{names} are taken as one student's work. If they are not, rename one."
    return _received(replace(first, listing=listing, notes=(*first.notes, note)))
