"""Every route, walked as each kind of visitor."""

import io
import re
from contextlib import closing

import pytest

from courses import RIGHT, command
from mlgrade.errors import MlgradeError
from mlgrade.serving.address import Address
from mlgrade.store.folder import OutputFolder
from mlgrade.web.site import access
from mlgrade.web.site.app import create_site
from sites import Visitor, links_of

STRANGER, STUDENT, CLASSMATE, ASSISTANT, INSTRUCTOR = EVERYONE = (None, "001", "003", "t1", "i1")


def admitted(method, rule):
    """By the address alone, so that this does not repeat the site's own table."""
    if re.match(r"/(static|style|in/|welcome|out|lti/|sign-in)", rule):
        return EVERYONE
    if re.match(r"/assignments/.*<upload>|/uploads/.*counts", rule):
        return (STUDENT,)
    if not rule.startswith("/staff"):
        return (STUDENT, ASSISTANT, INSTRUCTOR) if "<upload>" in rule else EVERYONE[1:]
    if method == "POST" and rule.startswith("/staff/as/"):
        return (ASSISTANT, INSTRUCTOR) if rule.endswith("<key>") else ()
    if method == "POST" and re.search(r"(published|extensions|matches|drop)$", rule):
        return (INSTRUCTOR,)
    return (INSTRUCTOR,) if rule.startswith("/staff/lms") else (ASSISTANT, INSTRUCTOR)


def test_every_route_admits_only_those_who_belong(door):
    upload = door[STUDENT].hand_in("open", RIGHT).json["id"]
    with closing(OutputFolder(door.course.path / "marks/done")) as folder:
        alias = folder.records.alias("001")
    named = {"key": "open", "desk": "done", "viewed": "001", "upload": upload, "question": "why"}
    named |= {"alias": alias, "answer_group": alias, "kind": "folder", "filename": "site.js"}
    named |= {"way": "oidc"}
    walked = 0
    for rule in door.app.url_map.iter_rules():
        address = re.sub(r"<(?:[^<>]*:)?(\w+)>", lambda found: named.get(found[1], "1"), rule.rule)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            for who in EVERYONE:
                visitor = door[who]
                reply = visitor.get(address) if method == "GET" else visitor.post(address)
                text, allowed = (
                    reply.get_data().decode(errors="replace"),
                    admitted(method, rule.rule),
                )
                is_refused = reply.status_code in (401, 403) or "no such upload" in text
                assert reply.status_code != 500, (method, address, who)
                if allowed != EVERYONE:
                    assert is_refused == (who not in allowed), (method, address, who, reply.status)
                if who == CLASSMATE:
                    assert "Ada" not in text and upload not in text.replace(address, ""), address
                walked += 1
    assert walked > 200


def test_a_page_with_no_rule_is_nobodys(door):
    door.app.add_url_rule("/new", "new", lambda: "secret")
    assert door[INSTRUCTOR].get("/new").status_code == 403
    assert not access.may(None, "new")


def test_what_has_not_opened_is_not_there_except_for_staff(door):
    for address in (
        "/assignments/later",
        "/assignments/later/handout/folder",
        "/api/assignments/later",
    ):
        assert door[STUDENT].get(address).status_code == 404
    assert door[STUDENT].hand_in("later", RIGHT).status_code == 404
    assert "later" not in door[STUDENT].get("/").text.replace('small later"', "")
    assert door[ASSISTANT].get("/staff/as/001/assignments/later").status_code == 404
    assert door[ASSISTANT].hand_in("later", RIGHT).status_code == 201


def test_a_link_sets_a_cookie_and_redirects_until_it_is_renewed(door):
    client, path = door.app.test_client(), door.links[STUDENT].partition(":8676")[2]
    reply = client.get(path)
    assert (reply.status_code, reply.location, reply.headers["Referrer-Policy"]) == (
        303,
        "/",
        "no-referrer",
    )
    assert re.search("HttpOnly.*SameSite=Lax", reply.headers["Set-Cookie"])
    assert path[4:].encode() not in (door.course.path / "course.sqlite").read_bytes()
    assert client.get("/").status_code == 200
    assert Visitor(door.app, path[:-1] + "0").get("/").status_code == 401

    [new] = links_of(door.course, "--renew", STUDENT).values()
    assert client.get("/").status_code == door[STUDENT].hand_in("open", RIGHT).status_code == 401
    assert (
        Visitor(door.app, new).get("/").status_code == door[CLASSMATE].get("/").status_code == 200
    )


def test_the_roster_is_followed_as_it_changes(door):
    assistant, student = door[ASSISTANT], door[CLASSMATE]
    door.course.edit(",ta\n", ",student\n", "roster.csv")
    door.course.edit("003,Cy Mock,cy@example.edu,B,\n", "", "roster.csv")
    assert (assistant.get("/staff").status_code, student.get("/").status_code) == (403, 401)
    door.course.edit("slip_days", "slipdays")
    assert door[STUDENT].hand_in("open", RIGHT).status_code == 201
    assert "Did you mean &#39;slip_days&#39;" in door[INSTRUCTOR].get("/staff").text


def test_the_notebooks_code_can_only_hand_in(door):
    code = re.search(
        r'id="code" readonly value="(\w+)"', door[STUDENT].get("/assignments/open").text
    )[1]
    assert code not in door[ASSISTANT].get("/staff/as/001/assignments/open").text
    notebook = Visitor(door.app, code)
    receipt = notebook.hand_in("open", RIGHT)
    assert receipt.status_code == 201
    assert (
        notebook.get(f"/api/uploads/{receipt.json['id']}").status_code
        == notebook.get("/").status_code
        == 401
    )


def test_another_site_cannot_act_for_a_visitor(door):
    student = door[STUDENT]
    assert (
        student.post(
            "/assignments/open", browser="guess", file=(io.BytesIO(RIGHT), "a.ipynb")
        ).status_code
        == 403
    )
    assert (
        student.client.post("/api/assignments/open/uploads").status_code == 401
    )  # the cookie is not enough
    assert student.client.get("/", headers={"Host": "rebound.example"}).status_code == 403
    assert "frame-ancestors 'none'" in student.get("/").headers["Content-Security-Policy"]


def test_plain_http_is_refused_on_a_network(door):
    with pytest.raises(MlgradeError, match="unencrypted"):
        Address.parse("http://ml.example.edu")
    assert "unencrypted" in command("serve", door.course.path, "--host", "0.0.0.0", expect=1)
    client = create_site(
        door.course.path, Address.parse("https://ml.example.edu"), True
    ).test_client()
    for scheme, status in (
        ({}, 403),
        ({"X-Forwarded-Proto": "http"}, 403),
        ({"X-Forwarded-Proto": "https"}, 200),
    ):
        assert (
            client.get("/style.css", headers={"Host": "ml.example.edu", **scheme}).status_code
            == status
        )


def test_a_key_that_others_can_read_is_refused(door):
    (door.course.path / "keys/site.key").chmod(0o644)
    assert "chmod 600" in door.course.run("links", expect=1)
