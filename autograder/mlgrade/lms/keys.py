"""Names for students and their files that are unique, stable and safe on any file system."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from posixpath import splitext

from mlgrade.store.people import HandIn, Student
from mlgrade.submissions.sheets import identity

KEY_BYTES = 100


def with_unique_keys(found: Sequence[HandIn]) -> tuple[list[HandIn], list[str]]:
    """The hand-ins in order of key, and notices about namesakes."""
    uses = Counter(identity(safe_key(hand_in.student.key)) for hand_in in found)
    taken: set[str] = set()
    hand_ins = []
    namesakes: dict[str, list[Student]] = defaultdict(list)
    for hand_in in found:
        student = hand_in.student
        key = safe_key(student.key)
        # Namesakes whom the LMS tells apart need no notice.
        alike = namesakes[identity(key if student.ids else student.name)]
        if uses[identity(key)] > 1:
            # A digest, unlike a count, does not depend on who else handed in.
            key = f"{key}-{_digest(student.key + student.ids.get('sid', ''))}"
        key = _unused(key, "", taken)
        names: set[str] = set()
        listing = tuple(
            replace(listed, name=_unused(*splitext(nfc(listed.name)), names))
            for listed in hand_in.listing
        )
        student = replace(student, key=key, name=nfc(student.name))
        hand_ins.append(replace(hand_in, student=student, listing=listing))
        alike.append(student)
    notices = [_about_namesakes(alike) for alike in namesakes.values() if len(alike) > 1]
    hand_ins.sort(key=lambda hand_in: identity(hand_in.student.key))
    return hand_ins, notices


def _about_namesakes(students: Sequence[Student]) -> str:
    keys, name = " and ".join(sorted(student.key for student in students)), students[0].name
    if all(not one.ids and (one.key == name or one.key.startswith(f"{name}.")) for one in students):
        return f"{keys} are graded as one student's work, {name}'s. If they are not, rename one."
    return f"{keys} have the same name, and are graded as separate students."


def _unused(stem: str, suffix: str, taken: set[str]) -> str:
    name, copy = stem + suffix, 1
    while name.casefold() in taken:
        copy += 1
        name = f"{stem} ({copy}){suffix}"
    taken.add(name.casefold())
    return name


def safe_key(key: str) -> str:
    """`key` as a file's stem that Linux, macOS and Windows all accept."""
    stem = "".join(c if c.isprintable() and c not in '<>:"/\\|?*' else "_" for c in nfc(key))
    stem = stem.strip(" .'") or "unnamed"
    if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", stem):
        stem = f"_{stem}"
    if len(stem.encode()) > KEY_BYTES:
        stem = f"{stem.encode()[: KEY_BYTES - 9].decode(errors='ignore')}-{_digest(stem)}"
    return stem


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:8]


def nfc(name: str) -> str:
    return unicodedata.normalize("NFC", name)
