"""The running site: kills, hidden checks, a real notebook, a real proxy and a real cluster."""

import io
import json
import os
import re
import shutil
import socket
import subprocess
import zipfile

import psutil
import pytest
import requests

from courses import RIGHT, WRONG, Course, command
from sites import free_port, links_of, serving
from support import CHECKOUT, cells, dask_cluster, has_ended, notebook, run, typed_into, wait_until
from support import RIGHT as ANSWERS

# Right on the public check. On the hidden one it would take its whole limit, and be wrong.
HANGS_IN_SECRET = "def grow(x, rate):\n    while rate < 1:\n        pass\n    return x * rate**2"
# It stands for any code that looks: the result is shown in its public check.
LOOKS = "def grow(x, rate):\n    import os\n    return str([os.path.exists(one) for one in {!r}])"


def verdicts(results):
    return {test["name"].partition(":")[0]: test["status"] for test in results["tests"]}


def test_every_receipt_survives_kills_and_results_tell_nothing_of_hidden_checks(tmp_path):
    course = Course(tmp_path / "course", "  hw1: {source: code}\n")
    kept = [
        str(course.path / name)
        for name in ("course.sqlite", "keys/site.key", "roster.csv", "uploads")
    ]
    uploads = {
        "001": RIGHT,
        "002": WRONG,
        "003": notebook(cells(grow=HANGS_IN_SECRET)),
        "004": notebook(cells(grow=LOOKS.format(kept))),
    }
    with serving(course) as site:
        assert "Another `mlgrade serve`" in command("serve", course.path, "--port", 0, expect=1)
        receipts = {who: site.hand_in(who, "hw1", data) for who, data in uploads.items()}
        wait_until(
            lambda: site.api("002", f"/uploads/{receipts['002']['id']}").json()["state"] != "queued"
        )
        family = psutil.Process(site.process.pid).children(recursive=True)
        site.process.kill()
        wait_until(lambda: all(map(has_ended, family)))
    with serving(course) as site:
        results = {who: site.results(who, receipt) for who, receipt in receipts.items()}
        assert results["003"] == results["001"] and set(verdicts(results["001"]).values()) == {
            "passed"
        }
        assert (
            "score" not in json.dumps(results)
            and "That is the median." in results["002"]["tests"][0]["output"]
        )
        assert "[False, False, False, False]" in results["004"]["tests"][3]["output"]
        with socket.create_connection(("127.0.0.1", int(site.root.rpartition(":")[2]))) as line:
            line.sendall(
                b"POST /welcome HTTP/1.1\r\nHost: localhost\r\nContent-Length: 60000000\r\n\r\n"
            )
            assert b" 413 " in line.recv(100)  # before any of it is sent
        course.run("grade")  # beside the site's own marking
        assert course.column("hw1") == {"001": "12", "002": "9", "003": "10", "004": "9"}


def test_the_site_does_not_start_where_code_would_not_be_confined(tmp_path, monkeypatch):
    course = Course(tmp_path / "course", "  hw1: {source: code}\n")
    monkeypatch.setattr(
        "mlgrade.sandbox.sandbox.Sandbox.missing_protections", ["It can read any file."]
    )
    assert "It can read any file." in command("serve", course.path, "--port", 0, expect=1)


IN_A_KERNEL = """
import json, sys
from jupyter_client.manager import run_kernel
book = json.load(open(sys.argv[1]))
code = ["".join(cell["source"]) for cell in book["cells"] if cell["cell_type"] == "code"]
with run_kernel() as kernel:
    for source in (*code[: int(sys.argv[3])], code[-1]):
        kernel.execute_interactive(source, allow_stdin=True, stdin_hook=lambda asked: print(asked["content"]) or kernel.input(sys.argv[2]))
"""
# Colab's own module, as far as the last cell uses it.
COLAB = """import json, sys, types
sys.modules["google"] = sys.modules["google.colab"] = types.ModuleType("colab")
sys.modules["google.colab._message"] = types.SimpleNamespace(blocking_request=lambda kind, timeout_sec: {"ipynb": json.load(open("hw1.ipynb"))})
"""


@pytest.mark.long
def test_the_last_cell_hands_in_through_a_cluster(student_python, tmp_path):
    course = Course(tmp_path / "course", "  hw1: {source: code}\n")
    with (
        dask_cluster(tmp_path, 1) as (scheduler, _),
        serving(course, "--scheduler", scheduler) as site,
    ):
        student = requests.Session()
        student.get(site.links["001"])
        wait_until(lambda: "For Colab" in student.get(f"{site.root}/assignments/hw1").text)
        code = re.search(
            r'readonly value="(\w+)"', student.get(f"{site.root}/assignments/hw1").text
        )[1]
        zipfile.ZipFile(
            io.BytesIO(student.get(f"{site.root}/assignments/hw1/handout/folder").content)
        ).extractall(tmp_path)
        typed_into(tmp_path / "hw1/small.ipynb", **ANSWERS)

        (colab := tmp_path / "colab").mkdir()
        book = student.get(f"{site.root}/assignments/hw1/handout/colab").json()
        (colab / "hw1.ipynb").write_text(json.dumps(book))
        typed_into(colab / "hw1.ipynb", **ANSWERS)
        book["cells"][0]["source"] = "".join(book["cells"][0]["source"]).replace(
            "if _wanted and", "if False and"
        )
        book["cells"].insert(0, {"cell_type": "code", "source": COLAB})
        (colab / "running.ipynb").write_text(json.dumps(book))

        path = os.environ | {"PATH": f"{student_python.parent}:{os.defpath}"}
        for folder, name, first in (
            (tmp_path / "hw1", "small.ipynb", 1),
            (colab, "running.ipynb", 2),
        ):
            said = run(
                student_python, "-c", IN_A_KERNEL, name, code, first, cwd=folder, env=path
            ).stdout
            assert "'password': True" in said and code not in said
            receipt = {"id": re.search(r"✓ Handed in. Receipt (\w+)", said)[1]}
            results = site.results("001", receipt)
            assert (
                set(verdicts(results).values()) == {"passed"} and "failed" not in results["output"]
            )
        wait_until(
            lambda: (course.path / "gradebook.csv").exists() and course.column("hw1")["001"] == "12"
        )


def test_behind_caddy_under_a_path_no_token_is_logged(tmp_path):
    if not (caddy := os.environ.get("MLGRADE_TEST_CADDY") or shutil.which("caddy")):
        pytest.skip("needs caddy on PATH, or its path in MLGRADE_TEST_CADDY")
    course, port, own = (
        Course(tmp_path / "course", "  hw1: {source: code}\n"),
        free_port(),
        free_port(),
    )
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *subject,
        "-keyout",
        "key",
        "-out",
        "cert",
        cwd=tmp_path,
    )
    recipe = re.search(
        r"```caddyfile\n(.*?)```", (CHECKOUT / "docs/site.md").read_text(), re.DOTALL
    )[1]
    recipe = recipe.replace(
        "{\n", "{\n\tadmin off\n\tauto_https off\n\tdefault_bind 127.0.0.1\n", 1
    )
    recipe = recipe.replace(
        "ml.example.edu {", f"https://localhost:{port} {{\n\ttls cert key"
    ).replace("8676", str(own))
    (tmp_path / "Caddyfile").write_text(recipe)
    public, student = f"https://localhost:{port}/ml", requests.Session()
    student.verify, student.trust_env = tmp_path / "cert", False
    homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path))
    with (
        open(tmp_path / "log", "w") as log,
        subprocess.Popen([caddy, "run"], cwd=tmp_path, stderr=log, env=homes) as proxy,
    ):
        try:
            wait_until(lambda: "serving initial configuration" in (tmp_path / "log").read_text())
            with serving(course, "--port", own, "--url", public) as site:
                link = site.links["001"]
                home = student.get(link)
                assert (home.url, link.startswith(f"{public}/in/")) == (f"{public}/", True)
                [cookie] = student.cookies
                assert (cookie.secure, cookie.path) == (True, "/ml")
                page = student.get(f"{public}/assignments/hw1").text
                assert all(
                    one.startswith(("/ml/", "#", "data:"))
                    for one in re.findall(r'(?:href|src|action)="(.*?)"', page)
                )
                form = {"browser": re.search(r'name="browser" value="(.*?)"', page)[1]}
                forged = {
                    "X-Mlgrade-Arrived": "0",
                    "Origin": public.removesuffix("/ml"),
                    "Sec-Fetch-Site": "same-origin",
                }
                handed = student.post(
                    f"{public}/assignments/hw1",
                    form,
                    files={"file": ("hw.ipynb", RIGHT)},
                    headers=forged,
                )
                assert (
                    handed.url.startswith(f"{public}/assignments/hw1/uploads/")
                    and "1970" not in handed.text
                )
                bearer = {"Authorization": f"Bearer {link.rpartition('/')[2]}"}
                assert student.get(f"{public}/api/assignments/hw1", headers=bearer).ok
            assert student.get(link).status_code == 502  # which Caddy logs as an error
        finally:
            proxy.terminate()
    logged = (tmp_path / "log").read_text()
    assert (
        "/ml/in/" in logged and link.rpartition("/")[2] not in logged and cookie.value not in logged
    )
    assert links_of(course)["001"] == link
