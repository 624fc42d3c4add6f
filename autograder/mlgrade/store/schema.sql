-- Format 2. A column whose name ends in _json holds JSON, and times are in ISO 8601.
-- additions.py has what came later.

-- The assignment's outline, and how it was last graded.
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value_json TEXT NOT NULL
);

CREATE TABLE students (
    key TEXT PRIMARY KEY,
    alias TEXT NOT NULL UNIQUE,  -- what an anonymous marker sees
    name TEXT NOT NULL,
    ids_json TEXT NOT NULL,
    team TEXT NOT NULL,
    submitted_at TEXT,
    marked_late INTEGER NOT NULL,
    lateness_json TEXT NOT NULL,
    revision INTEGER NOT NULL DEFAULT 1  -- goes up whenever their pages should change
);

CREATE TABLE uploads (
    student TEXT PRIMARY KEY REFERENCES students,
    digest TEXT NOT NULL,
    notes_json TEXT NOT NULL,
    origin_json TEXT NOT NULL  -- what the LMS called its files
);

-- Every upload that was graded, the replaced ones too. Format 1 kept none.
CREATE TABLE received (
    student TEXT NOT NULL REFERENCES students,
    digest TEXT NOT NULL,
    origin_json TEXT NOT NULL,
    files_json TEXT NOT NULL,  -- each path's digest in contents
    problems_json TEXT NOT NULL,
    refusal TEXT NOT NULL,
    PRIMARY KEY (student, digest, origin_json)
);

-- A file that the whole class hands back is held once.
CREATE TABLE contents (
    digest TEXT PRIMARY KEY,
    content BLOB NOT NULL
);

CREATE TABLE results (
    student TEXT PRIMARY KEY REFERENCES students,
    exam_digest TEXT NOT NULL,
    result_json TEXT NOT NULL
);

-- Each result by question. Answers that are marked together share a pile; right code is in none.
CREATE TABLE answers (
    student TEXT NOT NULL REFERENCES students,
    question TEXT NOT NULL,
    answer_id TEXT NOT NULL,
    pile TEXT,
    is_blank INTEGER NOT NULL,
    PRIMARY KEY (student, question)
);
CREATE INDEX answers_by_pile ON answers (question, pile, student, answer_id, is_blank);

-- What people do. The three tables after it only grow: a new row replaces the current one.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    made_at TEXT NOT NULL,
    made_by TEXT NOT NULL,
    summary TEXT NOT NULL,
    undoes INTEGER REFERENCES changes
);

CREATE TABLE marks (
    change INTEGER NOT NULL REFERENCES changes,
    is_current INTEGER NOT NULL,
    student TEXT NOT NULL REFERENCES students,
    question TEXT NOT NULL,
    points REAL,  -- before the rubric's items; with items alone, the rubric's own start
    items_json TEXT NOT NULL DEFAULT '[]',
    comment TEXT NOT NULL DEFAULT '',
    answer_id TEXT NOT NULL DEFAULT '',
    source TEXT NOT NULL DEFAULT '',  -- desk, sheet or override
    PRIMARY KEY (student, question, change)
);
CREATE UNIQUE INDEX current_marks ON marks (question, student) WHERE is_current;
CREATE INDEX marks_by_change ON marks (change);

CREATE TABLE rubrics (
    change INTEGER NOT NULL REFERENCES changes,
    is_current INTEGER NOT NULL,
    question TEXT NOT NULL,
    starts_full INTEGER NOT NULL DEFAULT 0,
    items_json TEXT NOT NULL DEFAULT '[]',  -- each [id, text, points]
    PRIMARY KEY (question, change)
);

CREATE TABLE drops (
    change INTEGER NOT NULL REFERENCES changes,
    is_current INTEGER NOT NULL,
    student TEXT NOT NULL REFERENCES students,
    is_dropped INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (student, change)
);

CREATE VIEW enrolled AS SELECT * FROM students
WHERE key NOT IN (SELECT student FROM drops WHERE is_current AND is_dropped);

-- A mark in marks.csv that was not taken in. It is shown until that mark is next saved.
CREATE TABLE conflicts (
    student TEXT NOT NULL,
    question TEXT NOT NULL,
    against INTEGER NOT NULL,
    notice TEXT NOT NULL,
    UNIQUE (student, question, against, notice)
);

-- The pile that each browser has open.
CREATE TABLE claims (
    browser TEXT PRIMARY KEY,
    marker TEXT NOT NULL,
    question TEXT NOT NULL,
    pile TEXT NOT NULL,
    since REAL NOT NULL
);

-- What the files last said of each student, so that the class's own are quick to write.
CREATE TABLE published (
    student TEXT PRIMARY KEY REFERENCES students,
    revision INTEGER NOT NULL,
    header TEXT NOT NULL,
    line TEXT NOT NULL,
    standing_json TEXT NOT NULL
);
