"""Putting people on the roster from their accounts, in a sheet of ours beside the instructor's."""

from collections.abc import Sequence

from mlgrade.course import editing
from mlgrade.course.people import STUDENT, Roster
from mlgrade.course.term import Term, locked
from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_atomically
from mlgrade.lms.keys import safe_key
from mlgrade.serving import accounts
from mlgrade.serving.accounts import Known
from mlgrade.submissions.sheets import BOM, as_text, identity, read_sheet, to_csv

SHEET = "added.csv"
_COLUMNS = ["id", "name", "email", "role"]


def doubt_about(roster: Roster, one: Known) -> str:
    """Why adding it might make two people of one. Such an account waits for an instructor."""
    account = one.account
    if one.person:
        return f"It is linked to {roster.everyone.get(one.person, one.person)}, who has left."
    texts = filter(None, (account.given_id, account.email))
    alike = [person for text in texts for person in roster.with_id(text)]
    alike = list({p.id: p for p in [*alike, *roster.named(account.name)]}.values())
    return f"It may be {' or '.join(map(str, alike[:3]))}." if alike else ""


def enrol(term: Term, newcomers: Sequence[tuple[Known, str]]) -> None:
    """Each with the role that an instructor has given them."""
    course, file = term.course, term.course.path / SHEET
    is_named = file.resolve() in (one.resolve() for one in course.files)
    with locked(course.path, "enrolling"):
        rows = _rows_of(term) if file.exists() else []
        if rows and not is_named:
            raise MlgradeError(f"{file} is not part of the roster. Name it there, or move it.")
        taken = {identity(id) for id in [*course.roster.everyone, *(row[0] for row in rows)]}
        ids = []
        for one, role in newcomers:
            ids.append(id := _id_for(one, taken))
            taken.add(identity(id))
            email = one.account.email if one.account.is_vouched else ""
            rows.append([id, as_text(one.account.name or id), as_text(email), role or STUDENT])
        write_atomically(file, BOM + to_csv([_COLUMNS, *rows]), is_precious=True)
    if not is_named:
        editing.rewrite(term, lambda text: editing.with_item(text, ("roster",), SHEET))
    with term.ledger.database.writing(is_precious=True):
        for (one, _), id in zip(newcomers, ids, strict=True):
            accounts.link(term.ledger, one.number, id)


def _rows_of(term: Term) -> list[list[str]]:
    sheet = read_sheet(term.course.path / SHEET, ("id",), advice="It needs its first line back.")
    if [cell.lower() for cell in sheet.header.cells] != _COLUMNS:
        raise MlgradeError(f"The columns of {SHEET} have been changed. Add people there by hand.")
    return [list(row.cells) for row in sheet.rows]


def _id_for(one: Known, taken: set[str]) -> str:
    account = one.account
    given = [account.given_id, account.email if account.is_vouched else "", f"account-{one.number}"]
    if one.person:
        return one.person  # their marks are waiting under it
    plain = (id for id in given if id and safe_key(id) == id == as_text(id))
    return next((id for id in plain if identity(id) not in taken), f"account-{one.number}-2")
