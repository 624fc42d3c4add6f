"""What the commands for a whole course print."""

import shlex
from pathlib import Path

from mlgrade.cli.terminal import say, show_notes, show_run, show_table
from mlgrade.course.gradebook import State
from mlgrade.course.grading import Graded
from mlgrade.course.publishing import Published
from mlgrade.course.term import open_term
from mlgrade.rendering import listed
from mlgrade.serving.address import Address
from mlgrade.serving.tokens import Tokens


def show_graded(graded: Graded, folder: Path) -> None:
    overview, quoted = graded.overview, shlex.quote(str(folder))
    for key, summary in graded.runs.items():
        show_run(summary, f"{key}: ")
    show_notes(graded.notices)
    columns = ("assignment", "state", "handed in", "missing", "unmarked", "to look at")
    rows = [
        (
            one.slot.key,
            one.stage,
            *map(str, (one.handed_in, one.counts[State.MISSING], one.unmarked, one.need_a_person)),
        )
        for one in overview.assignments
    ]
    show_table(f"{len(overview.lines)} students", columns, rows)
    if overview.unmatched:
        say("These count for nobody until you say whose they are:", "yellow")
        for receipt, details in overview.unmatched:
            say(f"  {receipt.assignment}, {shlex.quote(details.sender.key)}: {details.doubt}")
        say(f"To say so:   mlgrade course match {quoted} NAME PERSON")
    say(f"The course:  {folder / 'course.html'}")
    say(f"Gradebook:   {folder / 'gradebook.csv'}")
    say(f"To mark:     mlgrade mark {quoted}")


def show_published(key: str, published: Published) -> None:
    say(f"The marks for {key} are published.", "bold")
    for people, why in (
        (published.waiting, "Can still hand in, and see nothing until their time is up"),
        (published.unmarked, "Have unmarked work, and see no total until it is marked"),
    ):
        if people:
            say(f"{why} ({len(people)}): {listed([person.id for person in people])}.", "yellow")


def show_the_sample_site(folder: Path) -> None:
    say(f"\nA small course:     {folder / 'course.html'}")
    say(f"To run its site:    mlgrade serve {shlex.quote(str(folder))}")
    with open_term(folder) as term:
        address, tokens = Address.last_served(term.ledger), Tokens(term.course.path)
        for role, id in (("a student", "s002"), ("staff", "i001")):
            say(f"{f'Then, as {role}:':20}{address.link(tokens.of(term.ledger, id))}")
