"""What format 2 has gained since schema.sql.

It is added when it is first written to, so a folder that is only read stays as it is.
"""

from mlgrade.store.database import Database

_STATEMENTS = (
    # Each [position, the line, the comment].
    "ALTER TABLE marks ADD COLUMN lines_json TEXT NOT NULL DEFAULT '[]'",
    # A note for staff alone, which asks for a second look.
    "ALTER TABLE marks ADD COLUMN flag TEXT NOT NULL DEFAULT ''",
    # An answer that was marked and has since been replaced.
    """CREATE TABLE earlier_answers (
        student TEXT NOT NULL REFERENCES students,
        question TEXT NOT NULL,
        work TEXT NOT NULL,
        answer_json TEXT NOT NULL,
        PRIMARY KEY (student, question, work)
    )""",
)


def are_in(database: Database) -> bool:
    return bool(database.run("SELECT 1 FROM sqlite_master WHERE name = 'earlier_answers'"))


def add_to(database: Database) -> None:
    with database.writing():
        for statement in () if are_in(database) else _STATEMENTS:
            database.run(statement)
