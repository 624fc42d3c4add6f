"""Measure the marking desk on a large class."""

import html
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from classes import STUDENT, write_plain_class
from commands import ASSIGNMENT
from measure import measure
from mlgrade.api import open_assignment

QUESTION = "three_sets"
MLGRADE = Path(sys.executable).with_name("mlgrade")
STUDENTS, MARKERS, MARKS_EACH, OPENINGS = 1000, 3, 100, 5
ANSWER = (
    rf"Of {STUDENT} fits, $\min_d E_d$ is **biased**: $\frac{{1}}{{n}} \sum_i e_i^2$ falls. " * 5
)


def graded_class(work: Path) -> Path:
    write_plain_class(open_assignment(ASSIGNMENT), work / "to_mark", STUDENTS, **{QUESTION: ANSWER})
    measure(MLGRADE, "grade", ASSIGNMENT, work / "to_mark", "--out", work / "marked", cores=2)
    return work / "marked"


@contextmanager
def desk(out: Path):
    command = [MLGRADE, "mark", out, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://\S+", line) for line in process.stdout)
            yield next(filter(None, found))[0]
        finally:
            process.terminate()


class Browser:
    def __init__(self, address: str) -> None:
        self._opener = build_opener(HTTPCookieProcessor(), ProxyHandler({}))
        self._root = address.partition("/?")[0]
        self.open(address)

    def open(self, address: str, form=None) -> None:
        data = form and urlencode(form).encode()
        with self._opener.open(self._root + address.removeprefix(self._root), data) as response:
            self.address, self.page = response.url, response.read().decode()

    def submit(self, **typed: str) -> None:
        hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', self.page)
        first = {name: html.unescape(value) for name, value in reversed(hidden)}
        self.open(self.address, first | typed)


def seconds_to_open(out: Path) -> float:
    start = time.perf_counter()
    with desk(out) as address:
        assert QUESTION in Browser(address).page
        return time.perf_counter() - start


def mark(address: str, marker: int) -> list[float]:
    browser, pauses, seconds = Browser(address), random.Random(marker), []
    browser.open(f"/mark/{QUESTION}/next")
    browser.submit(name=f"Marker {marker}")
    for _ in range(MARKS_EACH):
        time.sleep(pauses.uniform(0.5, 1.5))
        start = time.perf_counter()
        browser.submit(points="2", comment="Say why.")
        seconds.append(time.perf_counter() - start)
        assert "Gave 2" in browser.page and "<math" in browser.page
    return seconds


def rows(work: Path) -> list[tuple[str, str, str]]:
    out = graded_class(work)
    opening = median(seconds_to_open(out) for _ in range(OPENINGS))
    with desk(out) as address, ThreadPoolExecutor(MARKERS) as pool:
        each = pool.map(mark, [address] * MARKERS, range(MARKERS))
        saves = [1000 * one for marker in each for one in marker]
    assert (out / "marks.csv").read_text().count("Say why.") == MARKERS * MARKS_EACH
    return [
        ("The desk on 1,000 students: open", f"{opening:.2f} s", "under 2 s"),
        ("  save and next, median", f"{median(saves):.0f} ms", ""),
        ("  95th percentile", f"{quantiles(saves, n=20)[-1]:.0f} ms", "under 100 ms"),
    ]
