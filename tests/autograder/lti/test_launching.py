"""Who an LMS lets in, and setting one up."""

import time

import jwt

from platforms import ASSISTANT, CLAIM, SPEC, TEACHER, Browser, member, private_key, words


def test_a_launch_signs_the_rosters_person_in_at_their_assignment(tool, lms):
    for subject, name, page in (
        ("11", "Ada Sample", "/assignments/open"),
        ("12", "Bö Dummy", "/assignments/open"),
        ("21", "Tess Trial", "/staff/assignments/open"),
    ):
        browser = Browser()
        assert browser.launch(lms.link(subject, "open")).url == tool.root + page
        assert tool.who(browser) == name
        assert sum(len(cookie.value) for cookie in browser.cookies) < 300
    assert browser.get(f"{tool.root}/staff/lms").status_code == 403  # the LMS said instructor too
    assert "has not opened yet" in words(Browser().launch(lms.link("11", "later")))
    assert "course.yaml does not have" in words(Browser().launch(lms.link("22", "hw9")))


def test_a_launch_that_is_not_sound_and_ours_lets_nobody_in(tool, lms):
    other = tool.platform(client_id="client-2")
    tool.course.edit('"lti": [', f'"lti": [{other.settings | {"issuer": lms.issuer}}, ')
    unsound = {
        "expired": {"exp": int(time.time()) - 600},
        "never expiring": {"exp": None},
        "unsigned": {"sign": lambda claims: jwt.encode(claims, None, "none", {"kid": "first"})},
        "signed with a guess": {
            "sign": lambda claims: jwt.encode(claims, "x" * 32, "HS256", {"kid": "first"})
        },
        "wrongly signed": {
            "sign": lambda claims: jwt.encode(
                claims, private_key("other"), "RS256", {"kid": "first"}
            )
        },
        "with an unknown key": {
            "sign": lambda claims: jwt.encode(claims, private_key("other"), "RS256", {"kid": "x"})
        },
        "not a token": {"sign": lambda claims: "a.b.c"},
        "for another client": {"aud": "client-2"},
        "shared with another client": {"aud": ["client-1", "client-2"], "azp": "client-2"},
        "from another issuer": {"iss": "https://other.example"},
        "of another login": {"nonce": "old"},
        "for another deployment": {CLAIM + "deployment_id": "d2"},
        "for another course": {CLAIM + "context": {"id": "c2"}},
        "for no course": {CLAIM + "context": None},
        "of another kind": {CLAIM + "message_type": "LtiStartProctoring"},
        "of nobody": {"sub": None},
    }
    for name, changes in unsound.items():
        browser = Browser()
        reply = browser.launch(lms.link("22", "open", **changes))
        assert (reply.status_code, "<form" in reply.text, tool.who(browser)) == (
            403,
            False,
            None,
        ), name

    browser, thief = Browser(), Browser()
    form = browser.get(
        lms.link(
            "22", "open", aud=["client-2", "client-1"], azp="client-1", iat=int(time.time()) + 20
        )
    )
    thief.cookies.update(browser.cookies)
    assert browser.submit(form).status_code == 200 and tool.who(browser) == "Ivo Instance"
    assert "used already" in thief.submit(form).text and tool.who(thief) is None
    assert Browser().get(lms.link("22").replace("client-1", "client-3")).status_code == 403


def test_without_cookies_a_button_signs_in_once(tool, lms):
    frame, window = Browser(), Browser()
    form = frame.get(lms.link("11", "open"))
    frame.cookies.clear()
    page = frame.submit(form)
    assert "Continue as Ada Sample" in words(page) and tool.who(frame) is None
    assert "frame-ancestors" not in page.headers["Content-Security-Policy"]
    assert window.submit(page).url == f"{tool.root}/assignments/open"
    assert Browser().submit(page).status_code == 403


def test_an_account_links_only_by_an_id_or_an_address_and_only_beyond_doubt(tool, lms):
    lms.members += [
        member("31", "Cy Mock", "nowhere@example.edu"),
        member("32", "Posing Learner", "ivo@example.edu"),
        member("33", "Second Ada", "ada@example.edu"),
        member("34", "Two People", "bo@example.edu", lis_person_sourcedid="004"),
        member("35", "Bare Name", "x@example.edu", lis_person_sourcedid="cy.mock"),
        member("37", "Posing Assistant", "ivo@example.edu", ASSISTANT),
        member("36", "Promoted Student", "cy.mock@example.edu", TEACHER),
    ]
    Browser().launch(lms.link("11"))
    for subject in ("31", "32", "33", "34", "35", "37"):
        reply = (browser := Browser()).launch(lms.link(subject))
        assert "cannot find you on the roster" in words(reply) and not tool.who(browser), subject
    (browser := Browser()).launch(lms.link("36"))
    assert browser.get(f"{tool.root}/staff").status_code == 403

    lms.members[0]["email"] = "bo@example.edu"  # it stays hers
    (ada := Browser()).launch(lms.link("11"))
    assert tool.who(ada) == "Ada Sample"

    staff, page = tool.lms_page()
    assert "It may be Cy Mock (003) or Cy Mock (004)" in words(page)
    staff.submit(page, "Who Cy Mock is", person="003")
    assert Browser().launch(lms.link("31")).status_code == 200
    staff.submit(page, "Unlink their accounts", person="001")
    assert tool.who(ada) is None and Browser().launch(lms.link("11")).status_code == 403


def test_the_roster_is_read_page_by_page_and_nobody_is_dropped(tool, lms):
    lms.members += [
        member("41", "=New Joiner", "new@example.edu", lis_person_sourcedid="005"),
        member("42", "Next Joiner", "next@example.edu"),
        member("43", "New Assistant", "help@example.edu", ASSISTANT),
        member("46", "An Observer", "parent@example.edu", ["Mentor"]),
        member("44", "Has Left", "left@example.edu", status="Inactive"),
        member("45", "Cy Mock", "another@example.edu"),
    ]
    before = (tool.course.path / "roster.csv").read_bytes()
    Browser().launch(lms.link("22"))
    tool.exchange()
    staff, page = tool.lms_page()
    assert (
        "2 students in the LMS are not on the roster" in words(page) and "Has Left" not in page.text
    )
    assert "ML <b>101</b>" in words(page) and "1 student on the roster is not known" in words(page)
    page = staff.submit(page, "Add them all")
    assert "<option selected>ta" in page.text
    staff.submit(page, "Who New Assistant is", role="ta", add="1")
    assert tool.people()[6:] == [
        "005,'=New Joiner,new@example.edu,student",
        "next@example.edu,Next Joiner,next@example.edu,student",
        "help@example.edu,New Assistant,help@example.edu,ta",
    ]
    assert Browser().launch(lms.link("41", "open")).url.endswith("/assignments/open")

    everyone, second_page = list(lms.members), iter([None, ("", 500)])
    for members, outage, said in (
        ([], lambda: None, "was empty"),
        (everyone, lambda: next(second_page), "answered 500"),
        (everyone, lambda: "<html>", "not what LTI says"),
        (everyone[:1], lambda: None, "5 students on the roster are not known"),
    ):
        lms.members, lms.outage = members, outage
        staff.submit(page, "Ask the LMS again")
        tool.exchange()
        assert said in words(staff.get(page.url))
    lms.members = everyone
    assert Browser().launch(lms.link("12")).status_code == 200
    assert (tool.course.path / "roster.csv").read_bytes() == before and len(tool.people()) == 9


def test_an_instructor_picks_an_assignment_and_keys_can_be_changed(tool, lms):
    assert Browser().launch(lms.picking_link("21")).status_code == 403
    staff, page = tool.lms_page()
    early = Browser().launch(lms.picking_link("22"))
    staff.submit(page, "Make a new key")
    lms.key_id = "other"
    for choices in (early, Browser().launch(lms.picking_link("22"))):
        assert "Saved in the LMS" in Browser().submit(choices, "Choose done").text
    [item] = lms.picked[1][SPEC + "lti-dl/claim/content_items"]
    assert (item["custom"], item["lineItem"]) == ({"assignment": "done"}, {"scoreMaximum": 12})
    assert lms.picked[1][SPEC + "lti-dl/claim/data"] == "kept"
    staff.submit(page, "Make a new key")
    assert Browser().submit(early, "Choose done").status_code != 200
    assert all(not one.stat().st_mode & 0o077 for one in (tool.course.path / "keys").iterdir())


def test_an_lms_registers_once_and_an_instructor_accepts_the_course(tool):
    lms, file = tool.platform(), tool.course.path / "course.yaml"
    before = file.read_text()
    staff, page = tool.lms_page()
    assert f"{tool.root}/lti/login" in page.text
    link = (
        staff.submit(page, "Make a registration link")
        .text.partition('readonly value="')[2]
        .partition('"')[0]
    )

    def register(link, query=""):
        asked = {
            "openid_configuration": f"{lms.root}/configuration{query}",
            "registration_token": "once",
        }
        return Browser().get(link, params=asked)

    assert register(link + "x").status_code == 403
    assert (
        Browser().get(link).status_code
        == register(link, "?as=https://other.example").status_code
        == 400
    )
    assert "is registered" in register(link).text and register(link).status_code == 403
    assert lms.registration["redirect_uris"] == [f"{tool.root}/lti/launch"]

    assert "not yet connected" in words(Browser().launch(lms.link("11", "open")))
    staff.submit(staff.get(page.url), "This is our course")
    assert Browser().launch(lms.link("11", "open")).url.endswith("/assignments/open")
    Browser().launch(lms.link("11", **{CLAIM + "context": {"id": "007"}}))
    staff.submit(staff.get(page.url), "This is our course")
    assert Browser().launch(lms.link("11", **{CLAIM + "context": {"id": "007"}})).status_code == 200
    assert file.read_text().startswith(before)
    tool.exchange()
    assert "members were last read" in staff.get(page.url).text


def test_a_slip_in_the_settings_gets_its_line_and_no_secret_is_repeated(tool):
    with open(tool.course.path / "course.yaml", "a") as file:
        file.write(
            "sign_in:\n"
            "  oidc: {issuer: 'http://id.example.edu', client_id: a, client_secret_env: s3cr3t+/=}\n"
            "  jupyterhub: {url: 'https://hub.example.edu', client_id: a, client_secret: s3cr3t}\n"
            "  lti:\n    - {issuer: a, clientid: b}\n"
        )
    said = " ".join(tool.course.run("check", "--quick", expect=1).split())
    for advice in (
        "line 11: 'issuer' cannot be",
        "environment variable",
        "mean 'client_secret_env'",
        "mean 'client_id'",
    ):
        assert advice in said
    assert "s3cr3t" not in said
