"""In Chromium, inside an LMS's frame, with third-party cookies blocked."""

from urllib.parse import urlencode

from playwright.sync_api import expect

from platforms import member
from sites import require_it_is_usable


def test_a_framed_launch_needs_no_cookie(tool, lms, browser):
    context = browser.new_context()
    page = context.new_page()
    blocked = {"enableThirdPartyCookieRestriction": True}
    blocked |= {"disableThirdPartyCookieMetadata": True, "disableThirdPartyCookieHeuristics": True}
    devtools = context.new_cdp_session(page)
    devtools.send("Network.enable")
    devtools.send("Network.setCookieControls", blocked)

    def framed(link):
        page.goto(f"{lms.root}/course?{urlencode({'src': link})}")
        return page.frame_locator("iframe")

    framed(lms.picking_link("22")).get_by_role("button", name="Choose done").click()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("Saved in the LMS")
    button = framed(lms.link("11", "open")).get_by_role("button", name="Continue as Ada Sample")
    button.wait_for()
    assert not context.cookies()
    with context.expect_page() as opened:
        button.click()
    expect(opened.value.get_by_role("button", name="Hand in", exact=True)).to_be_visible()
    assert opened.value.url == f"{tool.root}/assignments/open"

    lms.members.append(member("41", "New Joiner", "new@example.edu"))
    lms.marks["done"] = {"12": 55}
    page.goto(lms.link("22", "done"))  # in a window, it goes straight in
    page.wait_for_url(f"{tool.root}/staff/assignments/done")
    tool.course.run("publish", "done")
    tool.exchange()
    page.get_by_role("link", name="LMS").click()
    require_it_is_usable(page, "lms")
    page.get_by_role("link", name="Homework done").click()
    require_it_is_usable(page, "lms-column")
    page.goto(lms.picking_link("22"))
    page.get_by_role("heading", name="Choose an assignment").wait_for()
    require_it_is_usable(page, "lms-pick")
    context.close()
