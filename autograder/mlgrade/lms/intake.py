"""Working out whose files are whose in a download, without reading them."""

import os
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import splitext

from mlgrade.errors import MlgradeError
from mlgrade.lms import blackboard, brightspace, canvas, gradescope, moodle, nbgrader
from mlgrade.lms.keys import nfc, with_unique_keys
from mlgrade.store.people import HandIn, Student
from mlgrade.submissions.listing import ListedFile, is_clutter, list_file, list_folder, list_zip
from mlgrade.submissions.sheets import identity

LAYOUTS = {
    "gradescope": gradescope.hand_ins,
    "moodle": moodle.hand_ins,
    "brightspace": brightspace.hand_ins,
    "blackboard": blackboard.hand_ins,
    "canvas": canvas.hand_ins,  # last, since its naming is the loosest
}
HANDED_OUT = "mlgrade_checks"  # a folder that holds this is one student's copy of the handout
WORK = (".ipynb", ".py", ".zip")
UNREADABLE_ZIP = (zipfile.BadZipFile, OSError, ValueError, NotImplementedError)


@dataclass(frozen=True)
class Download:
    """A class's hand-ins in order of key. `notices` are for staff.

    `doubt` says why it was probably not meant to be read in this way.
    """

    layout: str
    hand_ins: list[HandIn]
    notices: list[str]
    doubt: str = ""


@contextmanager
def open_class(
    path: Path, ignore: Path | None = None, assignment: str = "", package: Sequence[str] = ()
) -> Iterator[Download]:
    """The hand-ins at `path`, whose files can be read until the context ends.

    `ignore` is the output folder, which is skipped if it lies inside `path`. `assignment` is the
    name to look for where the download holds several, and `package` has the files of its package.
    """
    if not path.exists():
        raise MlgradeError(f"{path} does not exist. Give a submission, a folder or an LMS's zip.")
    with ExitStack() as stack:
        found = (
            _open_folder(path, ignore, assignment, package)
            if path.is_dir()
            else _open_file(path, stack, assignment, package)
        )
        hand_ins, namesakes = with_unique_keys(found.hand_ins)
        yield Download(found.layout, hand_ins, found.notices + namesakes, found.doubt)


def _open_file(path: Path, stack: ExitStack, assignment: str, package: Sequence[str]) -> Download:
    notices, doubt = [], ""
    if path.suffix.lower() == ".zip":
        try:
            listing = _members(stack.enter_context(zipfile.ZipFile(path)))
        except UNREADABLE_ZIP:
            notices.append(f"{path.name} is damaged. If it is a whole class, download it again.")
        else:
            if download := _recognise(listing, path.stem, assignment):
                return download
            if _seems_a_class(listing) and not _is_the_package(listing, path.stem, package):
                doubt = (
                    f"{path.name} seems to hold a whole class, and would be graded as one "
                    "student's work. Unzip it, and grade the folder."
                )
    listed = list_file(path.resolve(), nfc(path.name))
    if download := _one_of_a_download([listed], path.resolve().parent, assignment):
        return download
    return Download("single", _plain_hand_ins({listed.name: [listed]}), notices, doubt)


def _one_of_a_download(listing: list[ListedFile], folder: Path, assignment: str) -> Download | None:
    """One student's files from a download, where `folder` or their names say whose they are."""
    parts = [nfc(part) for part in folder.parts]
    if nbgrader.FOLDER in parts[-3:-1] and assignment in (parts[-1], listing[0].name.split("/")[0]):
        inside = parts[-2:] if parts[-1] == assignment else parts[-1:]
    else:
        inside = [part for part in parts[-1:] if _is_a_students_folder(part)]
    whole = [replace(listed, name="/".join([*inside, listed.name])) for listed in listing]
    found = _recognise(whole, nbgrader.FOLDER if inside else "", assignment)
    # hw_1_2_final.ipynb fits Canvas's pattern by chance.
    is_chance = found and found.layout == "canvas" and found.hand_ins[0].origin.order < 100
    return None if is_chance else found


def _is_a_students_folder(name: str) -> bool:
    return any(lms.DOWNLOADED.fullmatch(f"{name}/file") for lms in (moodle, brightspace))


def _open_folder(
    path: Path, ignore: Path | None, assignment: str, package: Sequence[str]
) -> Download:
    skipped = ""
    if ignore and ignore.resolve() == path.resolve():
        raise MlgradeError(f"{path} holds the submissions. Choose another folder for the output.")
    if ignore and ignore.resolve().is_relative_to(path.resolve()):
        skipped = ignore.resolve().relative_to(path.resolve()).as_posix() + "/"
    try:
        folders = [entry.name for entry in os.scandir(path) if entry.is_dir(follow_symlinks=False)]
    except OSError as error:
        raise MlgradeError(f"Cannot list {path}: {error.strerror}.") from None
    listing = [p for p in list_folder(path) if not (skipped and p.name.startswith(skipped))]
    normal = [replace(listed, name=nfc(listed.name)) for listed in listing]
    if download := _recognise(normal, path.resolve().name, assignment):
        return download
    if normal and (download := _one_of_a_download(normal, path.resolve(), assignment)):
        return download
    if HANDED_OUT in folders or _is_the_package(listing, path.resolve().name, package):
        return Download("single", _plain_hand_ins({f"{path.resolve().name}/": listing}), [])
    entries = _entries(listing)
    for name in folders:
        if not is_clutter(name) and not skipped.startswith(f"{name}/"):
            entries.setdefault(f"{name}/", [])
    if not entries:
        raise MlgradeError(f"{path} holds no submissions. Check the path.")
    # So few entries may be a download and its unzipped copy, one level below where we looked.
    doubts = [
        f"{name} seems to hold a whole class, and would be graded as one student's work. "
        f"Grade {path / name} itself."
        for name, files in entries.items()
        if len(entries) <= 2 and _seems_a_class(inside := _peek(name, files))
        if not _is_the_package(inside, name.rstrip("/"), package)
    ]
    return Download("folder", _plain_hand_ins(entries), [], " ".join(doubts))


def _is_the_package(listing: Sequence[ListedFile], name: str, package: Sequence[str]) -> bool:
    """Whether this holds just one copy of it, or is its folder, or holds its modules loose."""
    names = [listed.name for listed in listing]
    modules = [file for file in package if file.endswith(".py")]
    is_loose = {file.rpartition("/")[2] for file in modules} >= {*names} and len(names) > 1
    is_whole = any(file in names or file in (f"{name}/{own}" for own in names) for file in modules)
    return is_loose or is_whole


def _members(archive: zipfile.ZipFile) -> list[ListedFile]:
    return [replace(listed, name=nfc(listed.name)) for listed in list_zip(archive)]


def _entries(listing: Iterable[ListedFile]) -> dict[str, list[ListedFile]]:
    """Files by top-level file or folder. Folders' names end in a slash."""
    entries = defaultdict(list)
    for listed in listing:
        top, slash, rest = listed.name.partition("/")
        entries[top + slash].append(replace(listed, name=rest or top))
    return dict(entries)


def _is_work(entry: str) -> bool:
    return entry.lower().endswith(("/", *WORK))


def _levels(listing: Sequence[ListedFile]) -> Iterator[tuple[Sequence[ListedFile], list[str]]]:
    """The top level, then the inside of each wrapper folder, with the files left outside it."""
    outside: list[str] = []
    while True:
        yield listing, outside
        entries = _entries(listing)
        work = list(filter(_is_work, entries))
        if len(work) != 1 or not work[0].endswith("/"):
            return
        listing = entries.pop(work[0])
        outside = [*outside, *entries]


def _recognise(download: Sequence[ListedFile], name: str, assignment: str) -> Download | None:
    for listing, outside in _levels(download):
        if nbgrader.is_submitted(listing, name, assignment):
            return Download("nbgrader", *nbgrader.hand_ins(listing, assignment))
        for layout, sort_out in LAYOUTS.items():
            hand_ins, rest = sort_out(listing)
            strays = _entries(rest)
            work = {name: files for name, files in strays.items() if _is_work(name)}
            # Canvas's pattern is loose enough for a few files in a plain folder to fit by chance.
            if not hand_ins or (layout == "canvas" and len(work) > len(hand_ins)):
                continue
            notices = [
                f"{name} belongs to no student in this {layout.title()} download, so it "
                + ("goes by its own name." if name in work else "is not graded.")
                for name in [*outside, *strays]
            ]
            doubt = ""
            if layout == "canvas" and len(hand_ins) == 1 and _share_an_attachment(listing):
                doubt = (
                    f"By Canvas's naming, all the files are {hand_ins[0].student.key}'s."
                    " If they are several students', rename each to its student's id."
                )
            return Download(layout, hand_ins + _plain_hand_ins(work), notices, doubt)
    return None


def _share_an_attachment(listing: Sequence[ListedFile]) -> bool:
    """Canvas numbers each file, so these fit its naming only by chance."""
    numbers = [one.attachment for listed in listing for one in canvas.readings(listed.name)[:1]]
    return len(set(numbers)) < len(numbers)


def _peek(entry: str, files: list[ListedFile]) -> list[ListedFile]:
    """What a folder or zip lists."""
    if entry.lower().endswith(".zip") and files[0].open:
        with suppress(*UNREADABLE_ZIP), files[0].open() as file, zipfile.ZipFile(file) as archive:
            return _members(archive)
    return files


def _seems_a_class(listing: Sequence[ListedFile]) -> bool:
    *_, (inner, _) = _levels(listing)
    kinds = Counter(splitext(listed.name)[1].lower() for listed in inner)
    folders = {p.name.split("/")[0] for p in inner if "/" in p.name and _is_work(p.name)}
    # One student may well hand in two notebooks, or a notebook and a zip of data.
    documents = [p.name for p in inner if p.name.lower().endswith((".ipynb", ".zip"))]
    return (
        len(documents) > 2
        or len({name.split("/")[0] for name in documents if "/" in name}) > 1
        or (not documents and (kinds[".py"] > 2 or len(folders) > 1))
        or any(canvas.readings(p.name) or moodle.DOWNLOADED.match(p.name) for p in inner)
    )


def _plain_hand_ins(entries: dict[str, list[ListedFile]]) -> list[HandIn]:
    """A student for each entry, keyed by its stem, or by its whole name where stems collide."""
    stems = {name: nfc(name[:-1] if name.endswith("/") else splitext(name)[0]) for name in entries}
    uses = Counter(map(identity, stems.values()))
    return [
        HandIn(
            Student(stem if uses[identity(stem)] == 1 else name.rstrip("/"), stem),
            tuple(entries[name]),
        )
        for name, stem in stems.items()
    ]
