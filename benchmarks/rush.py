"""Measure the site: one upload while it is idle, and a deadline rush, calm and with kills."""

import csv
import hashlib
import io
import random
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles

import psutil
import requests

from classes import is_right, write_real_class
from commands import ASSIGNMENT
from mlgrade.api import open_assignment
from mlgrade.course.ledger import Ledger
from term import MLGRADE, write_roster

STUDENTS, UPLOADS, SECONDS, KILLS = 300, 600, 300, 20
IDLE_UPLOADS = 18


class Site:
    def __init__(self, course: Path) -> None:
        write_roster(course, STUDENTS)
        slots = f"assignments:\n  hw: {{source: {ASSIGNMENT}, due: 2100-01-01 00:00 UTC}}\n"
        (course / "course.yaml").write_text(f"title: Rush\nroster: roster.csv\n{slots}")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.course, self.port = course, free.getsockname()[1]
        self.root = f"http://127.0.0.1:{self.port}"
        self.start()
        links = subprocess.check_output([MLGRADE, "course", "links", course], text=True)
        self.links = [row["link"] for row in csv.DictReader(io.StringIO(links))]
        while not list(course.glob("handouts/hw/*.zip")):
            time.sleep(0.5)
        time.sleep(5)

    def start(self) -> None:
        command = [MLGRADE, "serve", self.course, "--port", str(self.port)]
        self.process = psutil.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.root in self.process.stdout.readline()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    close = kill

    def megabytes(self) -> float:
        total = 0
        for process in (self.process, *self.process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6


@dataclass
class Handed:
    """Seconds from the start of the request that got through."""

    id: str
    receipt_seconds: float
    results_seconds: float
    tries: int


def hand_in(site: Site, student: int, file: Path) -> Handed:
    """It then waits as the page's script does, and comes back whenever the site is down."""
    link, data, tries = site.links[student], file.read_bytes(), 0
    headers = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}

    def until_it_answers(request):
        nonlocal tries
        while True:
            tries, start = tries + 1, time.perf_counter()
            try:
                reply = request()
            except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
                time.sleep(1)
                continue
            assert reply.ok, reply.text
            return reply, start

    with requests.Session() as browser:
        until_it_answers(lambda: browser.get(link))
        address, tries = f"{site.root}/api/assignments/hw/uploads", 0
        reply, start = until_it_answers(
            lambda: browser.post(address, files={"file": ("hw.ipynb", data)}, headers=headers)
        )
        receipt, waited, pause, posts = reply.json(), time.perf_counter() - start, 0.25, tries
        page = f"{site.root}/assignments/hw/uploads/{receipt['id']}"
        while "data-waiting" in until_it_answers(lambda: browser.get(page))[0].text:
            time.sleep(pause)
            pause = min(pause * 1.3, 4)
        return Handed(receipt["id"], waited, time.perf_counter() - start, posts)


def require_none_is_lost(site: Site, handed: list[Handed], files: list[Path]) -> int:
    """Each has its bytes and its true results. Returns how many were stored with no receipt."""
    failed = 0
    with closing(Ledger(site.course)) as ledger:
        for number, (one, file) in enumerate(zip(handed, files, strict=True)):
            [digest] = ledger.details(one.id).files.values()
            assert (site.course / "uploads" / digest).read_bytes() == file.read_bytes()
            assert digest == hashlib.sha256(file.read_bytes()).hexdigest()
            token = site.links[number % STUDENTS].rpartition("/")[2]
            address = f"{site.root}/api/uploads/{one.id}"
            reply = requests.get(address, headers={"Authorization": f"Bearer {token}"}).json()
            states = {test.get("status") for test in reply["results"]["tests"]}
            assert "passed" in states and not (is_right(number) and "failed" in states), reply
            failed += "failed" in states
        assert failed > len(handed) / 2  # two thirds are wrong, though a few only in hidden checks
        return len(ledger.receipts()) - len(handed)


def idle(work: Path, files: list[Path]) -> list[tuple[str, str, str]]:
    """Far enough apart for marking to have started, which the next upload must then stop."""
    seconds = {True: [], False: []}
    with closing(Site(work / "idle")) as site:
        for number in range(IDLE_UPLOADS):
            seconds[is_right(number)].append(hand_in(site, number, files[number]).results_seconds)
            time.sleep(2 + number % 4)
    return [
        (f"An idle site: {name} upload's results, {how.__name__}", f"{how(each):.2f} s", target)
        for name, each, target in (
            ("a right", seconds[True], "within 2 s"),
            ("a wrong", seconds[False], "within 4 s"),
        )
        for how in (median, max)
    ]


def rush(course: Path, files: list[Path], kills: int) -> list[tuple[str, str, str]]:
    draws, memory, is_over = random.Random(0), [], threading.Event()
    arrivals = sorted(draws.uniform(0, SECONDS) for _ in files)

    def watch() -> None:
        while not is_over.wait(5):
            memory.append((time.monotonic() - start, site.megabytes()))

    def kill() -> None:
        for number in range(kills):
            at = start + (number + random.Random(number).random()) * SECONDS / kills
            time.sleep(max(at - time.monotonic(), 0))
            site.kill()
            site.start()

    with closing(Site(course)) as site, ThreadPoolExecutor(UPLOADS + 1) as pool:
        start, futures = time.monotonic(), []
        beside = pool.submit(kill if kills else watch)
        for number, (at, file) in enumerate(zip(arrivals, files, strict=True)):
            time.sleep(max(start + at - time.monotonic(), 0))
            futures.append(pool.submit(hand_in, site, number % STUDENTS, file))
        try:
            handed = [future.result() for future in futures]
        finally:
            is_over.set()
        beside.result()
        unheard = require_none_is_lost(site, handed, files)
    receipts, results = zip(
        *((one.receipt_seconds, one.results_seconds) for one in handed), strict=True
    )
    found = [
        (f"A rush with {kills} kills: receipts accounted for", f"{len(handed)}", f"all {UPLOADS}"),
        ("  uploads sent again", f"{sum(one.tries > 1 for one in handed)}", ""),
        ("  stored, with the receipt cut off", f"{unheard}", ""),
        ("  receipt, 95th percentile", f"{quantiles(receipts, n=20)[-1]:.2f} s", "within 1 s"),
        ("  receipt, slowest", f"{max(receipts):.2f} s", ""),
        ("  results, median", f"{median(results):.1f} s", ""),
        ("  results, 95th percentile", f"{quantiles(results, n=20)[-1]:.1f} s", ""),
    ]
    for minute in (1, 3, 5) if memory else ():
        sizes = [size for at, size in memory if minute - 1 <= at / 60 < minute]
        found.append((f"  memory in minute {minute}, median", f"{median(sizes):.0f} MB", "flat"))
    return found


def rows(work: Path):
    folder = write_real_class(open_assignment(ASSIGNMENT), work / "rush-uploads", UPLOADS)
    files = [folder / f"s{number}.ipynb" for number in range(UPLOADS)]
    yield from idle(work, files)
    yield from rush(work / "calm", files, 0)
    yield from rush(work / "killed", files, KILLS)
