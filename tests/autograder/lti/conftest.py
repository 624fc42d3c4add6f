import json
import shutil
from contextlib import ExitStack

import pytest

from courses import RIGHT, WRONG, Course
from mlgrade.course.term import open_term
from mlgrade.serving.address import Address
from mlgrade.serving.lti.exchange import exchange
from mlgrade.web.site.app import create_site
from platforms import Browser, platform, running
from sites import free_port, hours_ago, links_of


class Tool:
    """A course's site on loopback, in this process. It talks to the LMS when a test says so."""

    def __init__(self, course, stack):
        self.course, self._stack, port = course, stack, free_port()
        self.root = f"http://127.0.0.1:{port}"
        stack.enter_context(running(create_site(course.path, Address.parse(self.root)), port))

    def platform(self, rules="canvas", **options):
        return self._stack.enter_context(platform(rules, self.root, **options))

    def sign_in(self, **settings):
        with open(self.course.path / "course.yaml", "a") as file:
            file.write(f"sign_in: {json.dumps(settings)}\n")

    def by_link(self, who):
        browser = Browser()
        browser.get(links_of(self.course, "--url", self.root)[who])
        return browser

    def who(self, browser):
        """The name at the top of their pages, or None."""
        reply = browser.get(self.root)
        names = (line.split(",")[1] for line in self.people())
        return next((name for name in names if f">{name}</span>" in reply.text), None)

    def people(self):
        sheets = (self.course.path / name for name in ("roster.csv", "added.csv"))
        return [row for one in sheets if one.exists() for row in one.read_text().splitlines()[1:]]

    def lms_page(self, within=""):
        browser = self.by_link("i1")
        return browser, browser.get(f"{self.root}/staff/lms{within}")

    def exchange(self):
        with open_term(self.course.path) as term:
            return exchange(term)


@pytest.fixture
def tool(once, tmp_path):
    """`done` has closed: 001 is wrong, 002 right and a day late, and 003 and 004 sent nothing."""

    def make(folder):
        course = Course(
            folder,
            f"  done: {{source: code, due: {hours_ago(200)}}}\n"
            f"  open: {{source: code, due: {hours_ago(-5)}}}\n"
            f"  later: {{source: code, opens: {hours_ago(-50)}}}\n",
        )
        times = {"001": hours_ago(210), "002": hours_ago(190)}
        course.take_in("done", {"001.ipynb": WRONG, "002.ipynb": RIGHT}, times)

    course = Course(tmp_path / "course", "")
    shutil.copytree(once("tool", make), course.path, dirs_exist_ok=True)
    with ExitStack() as stack:
        yield Tool(course, stack)


@pytest.fixture
def lms(tool):
    made = tool.platform()
    tool.sign_in(lti=[made.settings])
    return made
