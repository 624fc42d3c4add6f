import re
import subprocess

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from graded import open_desk, sheet_rows
from support import BIN, edited_small, gradebook, mlgrade, wait_until


@pytest.fixture
def desk(out):
    with open_desk(out) as running:
        yield running


@pytest.fixture
def marker(browser, desk):
    """Opens the desk in a browser of its own, and begins on a question."""
    contexts = []

    def begin(name, question="Why", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.goto(desk.address)
        page.get_by_role("link", name=f"Mark {question}").click()
        expect(page.get_by_label("Your name")).to_be_focused()
        keys(page, f"{name}\n")
        return page

    yield begin
    for context in contexts:
        context.close()


def keys(page, typed):
    """The last of them leads to another page."""
    for key in typed[:-1]:
        page.keyboard.press("Tab") if key == "\t" else page.keyboard.type(key)
    with page.expect_navigation():
        page.keyboard.type(typed[-1])


def why(out):
    return {key: row["why"] for key, row in gradebook(out).items() if row["why"] != "unmarked"}


def visit(page, student):
    keys(page, f"/{student}\n")


def written_answer_of(page, student):
    visit(page, student)
    page.get_by_role("link", name="Why").click()
    page.wait_for_load_state()


def test_marking_by_keys_with_a_rubric_that_changes(marker, out):
    page = marker("Marker A")
    assert not re.search(r"\b(ann|ben|cy|dee|eve)\b", page.content())
    expect(page.get_by_label("The question")).to_contain_text("mentions the intercept")
    keys(page, "rNo intercept\t-1\n")
    page.keyboard.type("1")
    expect(page.get_by_label("The mark so far")).to_have_text("1")
    keys(page, "\n")
    keys(page, "1cSay why.\n")
    keys(page, "0\n")
    assert sorted(why(out).values()) == ["1", "1", "2"]

    page.get_by_label("Use a comment again").select_option("Say why.")
    keys(page, "p1,5\n")
    assert sorted(why(out).values()) == ["1", "1", "1.5", "2"]
    page.keyboard.type("r")
    page.get_by_label("Points of item 1").fill("-2")
    keys(page, "\n")
    expect(page.locator("main")).to_contain_text("This moves 2 marks")
    assert sorted(why(out).values()) == ["1", "1", "1.5", "2"]
    keys(page, "\n")
    assert sorted(why(out).values()) == ["0", "0", "1.5", "2"]
    pages = [path.read_text() for path in out.glob("feedback/*")]
    assert [sum(text in page for page in pages) for text in ("No intercept", "Say why.")] == [2, 2]
    keys(page, "u")
    assert sorted(why(out).values()) == ["1", "1", "1.5", "2"]

    page.get_by_role("link", name="Why").click()
    page.wait_for_load_state()
    keys(page, "b")
    assert (why(out)["fay"], why(out)["gus"], len(why(out))) == ("0", "0", 6)
    keys(page, "n")
    keys(page, "\n")
    expect(page.get_by_role("alert")).to_contain_text("Choose an item, or type the points")
    keys(page, "0\n")
    expect(page.locator("main")).to_contain_text("All of this question is marked")


def test_the_mark_in_hand_outlasts_a_change_to_the_rubric(marker, out):
    page = marker("Marker A")
    page.keyboard.type("0cSay why.")
    page.keyboard.press("Escape")
    keys(page, "rIntercept\t0.5\n")
    expect(page.get_by_label("The mark so far")).to_have_text("2")
    expect(page.locator("[name=comment]")).to_have_value("Say why.")
    keys(page, "1\n")  # in place of full marks
    assert list(why(out).values()) == ["0.5"]
    keys(page, "u")
    assert page.locator("[data-key=u]").count() == 0  # which would undo the undoing


def test_one_mark_goes_to_a_group_and_a_regrade_request_to_one_student(marker, out):
    page = marker("Marker A", "centre")
    expect(page.get_by_label("The answer")).to_contain_text("3 students whose code does the same")
    expect(page.get_by_label("The answer")).to_contain_text(
        "Look at the choice of function on line 2"
    )
    expect(page.locator("#answer mark")).to_have_text("return x - np.median(x)")
    keys(page, "p1.5\tThe median is close.\n")
    centre = [row["centre"] for row in gradebook(out).values()]
    assert centre == ["1.5", "1.5", "0", "3", "3", "1.5", "0"]
    assert "The median is close." in (out / "feedback/fay.html").read_text()

    visit(page, "CY")
    expect(page.locator("#upload")).to_contain_text("np.sort(x)[-1]")
    page.locator("#centre summary", has_text="The failing call").first.click()
    assert "hidden" in page.inner_text("#centre") and page.inner_text("#centre").count("Call:") > 1
    page.get_by_label("New mark for centre").focus()
    keys(page, "2\tOnly the helper is wrong.\n")
    assert gradebook(out)["cy"]["centre"] == "2"
    assert "Only the helper is wrong." in (out / "feedback/cy.html").read_text()

    page.get_by_role("link", name="History").click()
    page.get_by_label(re.compile("Undo: Gave 1.5")).click()
    expect(page.locator("main")).to_contain_text("This moves 3 marks")
    keys(page, "\n")
    assert [gradebook(out)[key]["centre"] for key in ("ann", "cy")] == ["0", "2"]


def test_two_markers_get_different_answers_and_a_collision_is_shown(marker, out):
    first, second = marker("Marker A"), marker("Marker B")
    for _ in range(6):
        keys(second, "n")
        assert second.url != first.url
    second.goto(first.url)
    expect(second.get_by_role("alert")).to_have_text("Marker A has this open too.")
    keys(first, "p2\tGood.\n")
    keys(second, "p0.5\tWeak.\n")
    expect(second.get_by_role("alert")).to_contain_text(
        re.compile("Not saved. Marker A at .* marked it")
    )
    expect(second.get_by_label("The mark", exact=True)).to_contain_text("gave 2 / 2")
    expect(second.locator("[name=comment]")).to_have_value("Weak.")
    assert list(why(out).values()) == ["2"]
    keys(second, "\n")
    keys(first, "u")
    expect(first.get_by_role("alert")).to_contain_text("since been changed by Marker B")
    assert list(why(out).values()) == ["0.5"]


def test_an_answer_looks_as_the_student_saw_it(marker, out):
    page = marker("Marker A")
    written_answer_of(page, "dee")
    for address, place in (
        (page.url, "#answer .prose"),
        ((out / "feedback/dee.html").as_uri(), "#why"),
    ):
        page.goto(address)
        shown = page.locator(place)
        assert shown.locator("strong").inner_text() == "centred"
        assert (shown.locator("math").count(), shown.locator("mtr").count()) == (2, 2)
        assert shown.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [
            101,
            102,
            103,
        ]
        assert "The end." in shown.inner_text() and "base64" not in shown.inner_text()


def test_a_students_markup_runs_and_fetches_nothing_even_without_the_policy(marker, out):
    page, requested = marker("Marker A", bypass_csp=True), []
    page.on("request", lambda request: requested.append(request.url))
    visit(page, "eve")
    addresses = [page.url, (out / "feedback/eve.html").as_uri(), (out / "written.html").as_uri()]
    page.get_by_role("link", name="Why").click()
    for address in (page.url, *addresses):
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        page.get_by_text("Styled", exact=True).first.click()
        assert (
            page.locator(
                ".prose :is(a, script, svg, style, iframe, form, [onclick], p[style])"
            ).count()
            == 0
        )
        assert page.locator(".prose img[src^='data:image/svg']").count() >= 2
        assert page.title() != "run"
    assert not [address for address in requested if "fetched" in address]


@pytest.mark.parametrize(("scheme", "width"), [("light", 1400), ("dark", 380)])
def test_every_page_is_clean_under_axe_and_fits(scheme, width, marker, desk):
    page = marker("Marker A", color_scheme=scheme, viewport={"width": width, "height": 800})
    keys(page, "rVague\t-1\n")
    keys(page, "1cSee $x^2$.\n")
    addresses = [page.url]
    visit(page, "dee")
    paths = ("", "history", "students", "name", "mark/why/all", "mark/centre/next", "nowhere")
    paths += ("mark/why/consistency",)
    for address in (*addresses, page.url, *(f"{desk.root}/{path}" for path in paths)):
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        results = Axe().run(page)
        assert not results.violations_count, f"{address}\n{results.generate_report()}"
        assert page.evaluate("document.documentElement.scrollWidth") <= width, address


def test_grade_runs_while_people_mark_and_brings_the_authors_rubric(marker, out, tmp_path):
    rubric = 'rubric={"Mentions the intercept": 1.5, "Is clear": 0.5}, notes='
    assignment = edited_small(tmp_path / "hw", ("notes=", rubric))
    page = marker("Marker A")

    def has_the_rubric():
        page.reload()
        return page.get_by_text("Is clear").count()

    command = [BIN / "mlgrade", "grade", assignment, out.parent / "class", "--out", out]
    with subprocess.Popen(command) as grading:
        expect(page.get_by_label("The answer")).to_be_visible()
        wait_until(has_the_rubric)
        keys(page, "1\n")
        keys(page, "12\n")
    assert (grading.returncode, sorted(why(out).values())) == (0, ["1.5", "2"])
    mlgrade("grade", assignment, out.parent / "class", "--out", out)
    assert sorted(filter(None, (row["mark"] for row in sheet_rows(out)))) == ["1.5", "2"]


def test_a_member_who_was_unticked_stays_out_and_the_group_reopens_as_marked(marker, out):
    page = marker("Marker A", "centre")
    group = page.url
    page.get_by_text("It goes to").click()
    page.locator("[name=student]").first.uncheck()
    page.locator("[name=points]").fill("30")
    keys(page, "\n")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 3")
    page.locator("[name=points]").fill("2")
    keys(page, "\n")
    marks = [gradebook(out)[key]["centre"] for key in ("ann", "ben", "fay")]
    assert sorted(marks) == ["0", "2", "2"]

    page.goto(group)
    expect(page.get_by_label("The mark", exact=True)).to_contain_text("gave 2 / 3")
    expect(page.locator("#ticked")).to_have_text("2")
    page.get_by_role("link", name="Mark the other 1").click()
    page.wait_for_load_state()
    keys(page, "p1\n")
    assert sorted(gradebook(out)[key]["centre"] for key in ("ann", "ben", "fay")) == ["1", "2", "2"]


def test_a_change_to_the_rubric_does_not_hide_a_collision(marker, out):
    first, second = marker("Marker A"), marker("Marker B")
    second.goto(first.url)
    keys(first, "p2\tGood.\n")
    second.keyboard.type("p0.5")
    second.keyboard.press("Escape")
    keys(second, "rVague\t-1\n")
    keys(second, "\n")
    expect(second.get_by_role("alert")).to_contain_text("Not saved. Marker A")
    assert list(why(out).values()) == ["2"]


def test_an_item_that_adds_takes_the_place_of_full_marks_given_earlier(marker, out):
    page = marker("Marker A")
    answer = page.url
    keys(page, "0\n")
    page.goto(answer)
    keys(page, "rIntercept\t1\n")
    keys(page, "1\n")
    assert list(why(out).values()) == ["1"]


def test_two_windows_of_one_browser_keep_their_own_names(marker, desk):
    first = marker("Marker A")
    second = first.context.new_page()
    second.goto(f"{desk.root}/name")
    second.get_by_label("Your name").fill("Marker B")
    keys(second, "\n")
    keys(first, "p2\n")
    keys(first, "p1\n")
    second.goto(f"{desk.root}/history")
    assert second.inner_text(".history").count("Marker A") == 2
    assert "Marker B" not in second.inner_text("main")


def test_what_is_typed_outlasts_links_refusals_a_closed_tab_and_a_restart(marker, out, desk):
    page = marker("Marker A", "centre", viewport={"width": 1280, "height": 800})
    page.keyboard.type("l\nNot the median.")
    page.keyboard.press("Escape")
    page.keyboard.type("p1.5")
    page.keyboard.press("Tab")
    page.keyboard.type("Close.")
    page.get_by_text("It goes to").click()
    page.get_by_role("link", name="The code of").last.click()
    page.get_by_role("button", name="Show names").click()
    page.wait_for_load_state()
    keys(page, "rToo much\t10\n")
    expect(page.get_by_label("New item", exact=True)).to_have_value("Too much")
    page.get_by_role("link", name="Go back").click()
    address, context = page.url, page.context
    page.close()
    page = context.new_page()
    page.goto(address)
    expect(page.locator("#mark .draft")).to_be_visible()
    page.locator(".rubric").get_by_role("button", name="Discard").click()
    expect(page.locator(".rubric .draft")).to_be_hidden()

    desk.terminate()
    desk.wait()
    with open_desk(out, port=desk.root.rpartition(":")[2]) as again:
        keys(page, "\n")
        expect(page.locator("main")).to_contain_text(re.compile("restarted.*Close.", re.S))
        context.new_page().goto(again.address)
        page.get_by_role("link", name="back to the page").click()
        page.wait_for_load_state()
        keys(page, "Marker A\n")
        keys(page, "\n")
        assert page.evaluate("localStorage.length") == 0
    assert gradebook(out)["ben"]["centre"] == "1.5"
    page.goto((out / "feedback/ben.html").as_uri())
    line, said = page.locator("#centre mark"), page.get_by_role("note")
    assert "Not the median." in said.inner_text() and "Close." in page.inner_text("#centre")
    assert 0 < said.bounding_box()["y"] - line.bounding_box()["y"] < 30


def test_save_and_the_rubric_stay_in_view_and_a_list_is_corrected_by_keys(marker, out):
    page = marker("Marker A", viewport={"width": 1280, "height": 800})
    written_answer_of(page, "dee")
    for _ in range(4):
        keys(page, f"r{'A long item, which takes several lines. ' * 3}\t-0.5\n")
    page.locator("#answer img").first.evaluate("picture => picture.style.height = '3000px'")
    page.keyboard.press("End")
    expect(page.get_by_role("link", name="The whole upload")).to_be_in_viewport()
    for name in ("#save", "[data-key='1']"):
        expect(page.locator(name)).to_be_in_viewport(ratio=1)
    page.keyboard.type("z")
    assert page.locator("dialog img").bounding_box()["width"] > 1100
    page.keyboard.press("Escape")
    expect(page.get_by_label("The answer")).to_be_focused()
    keys(page, "1\n")
    with page.expect_navigation():
        page.keyboard.press("ArrowLeft")
    expect(page.locator("#answer")).to_contain_text("centred")

    page.get_by_role("link", name="Why").click()
    page.wait_for_load_state()
    keys(page, "tm\t\t\t1\n")
    assert not Axe().run(page).violations_count
    keys(page, "\n")
    assert list(why(out).values()) == ["1"] * 7
