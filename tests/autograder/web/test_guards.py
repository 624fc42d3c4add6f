"""The real server, on the loopback address that it prints."""

import html
import http.client
import os
import re
import shutil
import subprocess
from urllib.parse import urlencode, urlsplit

import psutil
import pytest

from graded import enter_mark, open_desk, sheet_rows
from mlgrade import drop_student
from mlgrade.web.server import exposure
from support import gradebook, has_ended, mlgrade, wait_until


class Client:
    def __init__(self, desk):
        self.address, self.cookie = urlsplit(desk.address), ""

    def ask(self, path, form=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.address.port)
        headers = {"Cookie": self.cookie, **{k.replace("_", "-"): v for k, v in headers.items()}}
        if form is not None:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        connection.request(
            "GET" if form is None else "POST", path, form and urlencode(form), headers
        )
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        self.cookie = reply.getheader("Set-Cookie", self.cookie).partition(";")[0]
        connection.close()
        return reply

    def sign_in(self):
        self.ask(f"/?{self.address.query}")
        self.ask("/name", self.fields("/name") | {"name": "Marker A"})
        return self

    def fields(self, path):
        hidden = re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', self.ask(path).text)
        return {name: html.unescape(value) for name, value in hidden}

    def next_answer(self):
        path = self.ask("/mark/why/next").getheader("Location")
        return path, self.fields(path) | {"points": "1.5"}

    def mark(self, comment=""):
        path, form = self.next_answer()
        return self.ask(path, form | {"comment": comment}).status


def marked(out):
    return sum(row["why"] == "1.5" for row in gradebook(out).values())


def test_it_needs_its_token_its_host_and_its_own_forms(out):
    with open_desk(out) as desk:
        listening = psutil.Process(desk.pid).net_connections("inet")
        assert {one.laddr.ip for one in listening} == {"127.0.0.1"} and "Warning" not in desk.said
        client = Client(desk)
        for path in ("/", "/style.css", "/static/desk.js", "/students?q=ann", "/nowhere"):
            reply = client.ask(path)
            assert (reply.status, "Small" in reply.text) == (401, False)
        assert client.ask("/?token=wrong%C3%A9").status == 403
        assert client.ask(f"/?{client.address.query}", Host="example.invalid").status == 403
        assert client.ask("/name", {"name": "x"}).status == 401

        path, form = client.sign_in().next_answer()
        policy = client.ask(path).getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "script-src 'self';" in policy
        assert client.ask("/", Host="localhost:9").status == 200
        for host in ("example.invalid", "127.0.0.1.example.invalid", "192.0.2.1", "["):
            assert client.ask("/", Host=host).status == 403
        for headers in (
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:9"},
            {"Sec_Fetch_Site": "same-site"},
        ):
            assert client.ask(path, form, **headers).status == 403
        assert client.ask(path, form | {"browser": ""}).status == 403
        for slip in ({"points": "2.5"}, {"points": "nan"}, {"comment": "x" * 10_001}):
            assert client.ask(path, form | slip).status == 400
        assert client.ask(path, form | {"student": "x y"}).status == 409
        assert (
            client.ask("/name", form | {"name": "A", "back": "//example.invalid"}).getheader(
                "Location"
            )
            == "/"
        )
        assert marked(out) == 0
        assert (client.ask(path, form).status, marked(out)) == (303, 1)


def test_another_host_comes_with_a_warning():
    assert "unencrypted" in exposure("0.0.0.0")[0] and not exposure("::1")


def test_the_sheet_and_the_class_pages_follow_with_no_command(out):
    with open_desk(out) as desk:
        enter_mark(out, "gus", "1.5")
        Client(desk).sign_in().mark("Seen at the desk.")
        page = out / "written.html"
        wait_until(lambda: marked(out) >= 2 and "Seen at the desk." in page.read_text())
    assert [row["mark"] for row in sheet_rows(out)].count("1.5") == 2


def test_a_students_page_explains_each_mark_as_the_command_does(out):
    with open_desk(out) as desk:
        client = Client(desk).sign_in()
        page = client.ask(client.ask("/students?q=ann").getheader("Location")).text
    said = mlgrade("explain", out, "ann", "energy").stdout.strip()
    assert "standing in" in said and said in html.unescape(page)


def test_kill_9_loses_no_mark_and_leaves_no_process(out):
    with open_desk(out) as desk:
        client = Client(desk).sign_in()
        [keeper] = psutil.Process(desk.pid).children()
        assert [client.mark() for _ in range(3)] == [303] * 3
        desk.kill()
    wait_until(lambda: has_ended(keeper))
    (out / "gradebook.csv").unlink()
    drop_student(out, "gus")
    assert marked(out) == 3


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if (
        os.geteuid()
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "none", disk]).returncode
    ):
        pytest.skip("needs to mount a small file system")
    yield disk
    subprocess.run(["umount", "-l", disk], check=True)


def test_a_full_disk_refuses_a_mark_and_loses_none(out, small_disk):
    out = shutil.copytree(out, small_disk / "out")
    with open_desk(out) as desk:
        client = Client(desk).sign_in()
        assert client.mark() == 303
        path, form = client.next_answer()
        with pytest.raises(OSError, match="No space"):
            (small_disk / "filler").write_bytes(bytes(5_000_000))
        reply = client.ask(path, form | {"comment": "Keep these words. " + "x" * 9000})
        assert (
            reply.status == 507 and "Not saved" in reply.text and "Keep these words." in reply.text
        )
        (small_disk / "filler").unlink()
        assert client.ask(path, form).status == 303
        desk.kill()
    drop_student(out, "gus")
    assert marked(out) == 2


def test_a_mark_that_is_stored_is_shown_as_saved_although_its_files_are_not(out):
    with open_desk(out) as desk:
        client = Client(desk).sign_in()
        (out / "results").rename(out / "elsewhere")
        (out / "results").touch()
        assert client.mark() == 303
        said = client.ask("/").text
        assert "Saved." in said and "could not be written" in said
        (out / "results").unlink()
    assert marked(out) == 1
