"""Against an LMS and sign-in services that we did not write, each started here on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from courses import command
from platforms import Browser, words
from sites import free_port
from support import run, wait_until

pytestmark = pytest.mark.slow
PROGRAMS = Path(__file__).parents[2] / "counterparts"


@contextmanager
def started(port, *line, **options):
    def is_listening():
        assert process.poll() is None
        with socket.socket() as trial:
            return trial.connect_ex(("127.0.0.1", port)) == 0

    process = psutil.Popen(list(map(str, line)), stdin=subprocess.DEVNULL, **options)
    try:
        wait_until(is_listening)
        yield f"http://localhost:{port}"
    finally:
        for one in [*process.children(recursive=True), process] if process.poll() is None else []:
            one.kill()
        process.wait()


@pytest.fixture
def node_packages(once):
    if not shutil.which("npm"):
        pytest.skip("needs Node.js and npm")

    def install(folder):
        folder.mkdir()
        run(
            "npm",
            "install",
            "--prefix",
            folder,
            "--no-audit",
            "oidc-provider@9",
            "configurable-http-proxy@5",
        )
        shutil.copy(PROGRAMS / "oidc.mjs", folder)

    return once("node", install)


@pytest.mark.long
def test_open_edx_launches_links_lists_and_takes_marks(tool, environment, tmp_path):
    python, port = environment("edx", "lti-consumer-xblock>=11.4,<12", "cryptography"), free_port()
    with started(port, python, PROGRAMS / "open_edx.py", port, tool.root, tmp_path) as edx:
        tool.sign_in(lti=[Browser().get(f"{edx}/about").json()["settings"]])
        choices = Browser().launch(f"{edx}/click/ivo?pick")
        assert Browser().submit(choices, "Choose done").status_code == 200
        ada = Browser()
        assert ada.launch(f"{edx}/click/ada").url == f"{tool.root}/assignments/done"
        assert tool.who(ada) == "Ada Sample"

        tool.course.run("publish", "done")
        tool.exchange()
        assert Browser().get(f"{edx}/about").json()["marks"] == {"ada": [9, 12], "bo": [12, 12]}
        command(
            "override",
            tool.course.path / "marks/done",
            "001",
            "centre",
            1.5,
            "--reason",
            "Regraded",
        )
        tool.exchange()
        assert Browser().get(f"{edx}/about").json()["marks"]["ada"] == [10.5, 12]
        assert "1 student in the LMS is not on the roster" in words(tool.lms_page()[1])
        said = words(tool.lms_page("/columns/1")[1])
        assert said.count("Sent ") == 2 and "were last read" in said


def test_openid_connect_links_only_an_address_that_is_vouched_for(tool, node_packages, monkeypatch):
    def sign_in(login):
        browser = Browser()
        start = browser.get(f"{tool.root}/assignments/open").text.partition(
            'class="button" href="'
        )[2]
        page = browser.submit(
            browser.get(tool.root + start.partition('"')[0]), login=login, password="any"
        )
        return browser, browser.submit(page)

    port = free_port()
    with started(
        port, "node", node_packages / "oidc.mjs", port, f"{tool.root}/sign-in/oidc/back"
    ) as issuer:
        tool.sign_in(oidc={"issuer": issuer, "client_id": "ml", "client_secret_env": "ML_OIDC"})
        assert "not ready" in Browser().get(f"{tool.root}/sign-in/oidc").text
        assert "Set the environment variable ML_OIDC" in tool.lms_page()[1].text
        monkeypatch.setenv("ML_OIDC", "oidc secret")

        for login in ("?ivo@example.edu", "stranger@example.edu"):
            browser, reply = sign_in(login)
            assert "cannot find you on the roster" in words(reply) and not tool.who(browser)
        ada, reply = sign_in("ada@example.edu")
        assert (reply.url, tool.who(ada)) == (f"{tool.root}/assignments/open", "Ada Sample")
        [back] = [one.url for one in reply.history if "/back" in one.url]
        assert "used already" in (thief := Browser()).get(back).text and not tool.who(thief)

        staff, page = tool.lms_page()
        assert "ivo@example.edu (not vouched for)" in page.text
        staff.submit(page, "Who stranger@example.edu is", person="003")
        assert tool.who(sign_in("stranger@example.edu")[0]) == "Cy Mock"
    monkeypatch.setenv("ML_OIDC", "another secret")
    assert "not answering" in Browser().get(f"{tool.root}/sign-in/oidc").text


@pytest.mark.long
def test_jupyterhub_signs_in_by_its_user_names(tool, environment, node_packages, tmp_path):
    python, secret = environment("hub", "jupyterhub>=6,<7"), secrets.token_hex(16)
    public, inner, proxy = free_port(), free_port(), free_port()
    service = {"name": "ml", "api_token": secret, "oauth_no_confirm": True}
    service["oauth_redirect_uri"] = f"{tool.root}/sign-in/jupyterhub/back"
    (tmp_path / "jupyterhub_config.py").write_text(
        f"c.JupyterHub.bind_url = 'http://127.0.0.1:{public}'\n"
        f"c.JupyterHub.hub_bind_url = 'http://127.0.0.1:{inner}'\n"
        f"c.ConfigurableHTTPProxy.api_url = 'http://127.0.0.1:{proxy}'\n"
        "c.JupyterHub.authenticator_class = 'dummy'\n"
        "c.Authenticator.allow_all = True\n"
        f"c.JupyterHub.services = [{service}]\n"
        "c.JupyterHub.load_roles = [{'name': 'user', 'scopes': ['self', 'access:services!service=ml']}]\n"
    )
    (file := tool.course.path / "keys/ML_HUB").write_text(f"{secret}\n")
    path = f"{node_packages}/node_modules/.bin{os.pathsep}{os.environ['PATH']}"
    with started(
        public, python, "-m", "jupyterhub", cwd=tmp_path, env=os.environ | {"PATH": path}
    ) as hub:
        wait_until(lambda: Browser().get(f"{hub}/hub/api/").ok)
        tool.sign_in(
            jupyterhub={"url": hub, "client_id": "service-ml", "client_secret_env": "ML_HUB"}
        )
        assert "chmod 600" in tool.lms_page()[1].text
        file.chmod(0o600)
        for name, person in (("002", "Bö Dummy"), ("ada", None)):
            browser = Browser()
            form = browser.get(f"{tool.root}/sign-in/jupyterhub")
            reply = browser.submit(form, username=name, password="any")
            assert tool.who(browser) == person, reply.text
        assert "We know you as ada" in words(reply)
