import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from courses import command
from graded import open_desk
from mlgrade.serving.address import Address
from mlgrade.web.site.app import create_site
from sites import Visitor, links_of


def test_comparing_reading_dismissing_and_printing(browser, marks):
    def violations():
        return [one["id"] for one in Axe().run(page).response["violations"]]

    gradebook = (marks / "gradebook.csv").read_bytes()
    with open_desk(marks) as desk, browser.new_context() as context:
        page = context.new_page()
        page.goto(desk.address)
        page.get_by_role("link", name="Similar work").click()
        page.get_by_role("button", name="Compare the class").click(timeout=120_000)
        expect(page.get_by_role("heading", name="2 pairs to look at")).to_be_visible()
        assert "copier" not in page.content()
        page.get_by_role("button", name="Show names").click()
        page.get_by_role("link", name="copier").click()
        page.get_by_label("Your name").fill("Marker A")
        page.keyboard.press("Enter")
        expect(page.locator("mark", has_text="mu += (d-mu)/n")).to_be_visible()
        expect(page.locator("mark", has_text="unused")).to_have_count(0)
        assert violations() == []

        page.emulate_media(media="print")
        expect(page.get_by_role("button")).to_have_count(0)
        page.emulate_media(media="screen")
        page.get_by_label("Why it is dismissed").fill("<b>Tutor's</b> example")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Dismissed")
        assert "copier" not in (marks / "similar.csv").read_text()
        page.get_by_role("link", name="Similar work").click()
        expect(page.get_by_role("row", name="copier")).to_contain_text("<b>Tutor's</b> example")
        page.get_by_role("link", name="copier").click()
        page.get_by_role("button", name="Put it back").click()
        expect(page.get_by_role("button", name="Dismiss")).to_be_visible()

        page.goto((marks / "similar.html").as_uri())
        expect(page.locator(".pair", has_text="essayist")).to_contain_text("<script>")
        page.get_by_role("link", name="copier").click()
        page.emulate_media(media="print")
        expect(page.get_by_role("heading", level=2)).to_have_text([re.compile("copier")])
    assert (marks / "gradebook.csv").read_bytes() == gradebook


def test_on_a_courses_site_it_is_for_staff(course):
    command("similar", course.path / "marks/hw")
    site, links = create_site(course.path, Address.parse("http://localhost")), links_of(course)
    assistant, student = Visitor(site, links["t1"]), Visitor(site, links["001"])
    listing = "/staff/desk/hw/similar"
    [pair] = re.findall(rf'href="({listing}/\w+)"', assistant.get(listing).text)
    assert "running_mean" in assistant.get(pair).text
    assert student.get(pair).status_code == student.post(pair).status_code == 403
    assert assistant.post(pair, reason="Allowed.").location == listing
    assert "By Tess Trial" in assistant.get(listing).text
