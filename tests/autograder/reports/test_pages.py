import pytest
from playwright.sync_api import expect

from mlgrade.file_io import write_tree
from support import SMALL, cells, gradebook, mlgrade, notebook

MARKUP = "<img src=x onerror=alert(1)><script>alert(1)</script>"
MEDIAN = "def centre(x):\n    return x - np.median(x)"
HELPER = "def top(x):\n    return max(x)"
MEMORISED = "def twice(f, x):\n    return 5.0"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    hostile = cells(
        f"{MARKUP}", centre=f"def centre(x):\n    raise Exception('{MARKUP}' + 'w' * 300)"
    )
    uploads = {
        "median 1.ipynb": notebook(cells(centre=MEDIAN)),
        "médian #2.ipynb": notebook(cells(centre=MEDIAN)),
        "max 1.ipynb": notebook(cells(centre="def centre(x):\n    return x - x.max()")),
        "max 2.ipynb": notebook(cells(centre="def centre(x):\n    return x - sorted(x)[-1]")),
        "memoriser.ipynb": notebook(cells(twice=MEMORISED)),
        "markup.ipynb": notebook(hostile, [f"**Your answer (why):** {MARKUP}"]),
        "=1+1.ipynb": b"",
        "module.ipynb": notebook(cells(centre="from mine import centre")),
        "misspelt.ipynb": notebook(cells(centre=MEDIAN.replace("centre", "center"))),
        "again/old.ipynb": notebook(cells(centre=None)),
        "again/new.ipynb": notebook(cells()),
        "max 3.ipynb": notebook(
            cells(before=[HELPER], centre="def centre(x):\n    return x - top(x)")
        ),
        "<b>[red]\x1b[2J.ipynb": b"%PDF",
        "<b>[red]\x1b[2J.py": b"%PDF",
    }
    write_tree(folder / "class", uploads)
    done = mlgrade("grade", SMALL, folder / "class", "--out", folder / "out")
    mlgrade(
        "grade", SMALL, folder / "class/memoriser.ipynb", "--out", folder / "shown", "--show-hidden"
    )
    return folder, done.output


@pytest.fixture
def visit(browser, graded):
    def open_page(name, width=1200):
        page = browser.new_page(viewport={"width": width, "height": 800})
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto((graded[0] / name).as_uri())
        assert len(requested) == 1
        return page

    return open_page


@pytest.mark.parametrize("width", [1200, 360])
@pytest.mark.parametrize("name", ["report.html", "written.html", "feedback/markup.html"])
def test_pages_fit_the_screen_and_keep_students_text_as_text(name, width, visit):
    page = visit(f"out/{name}", width)
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("img, script").count() == (name == "report.html")  # its search box
    assert MARKUP in page.inner_text("body")


def test_the_report_says_who_made_each_mistake(visit):
    page = visit("out/report.html")
    mistake = page.locator(".entry", has_text="That is the median.")
    assert "2 students" in mistake.inner_text()
    assert page.locator(".entry", has_text="max 1").first.locator("a").all_inner_texts() == [
        "max 1",
        "max 2",
        "max 3",
    ]
    assert "is a PDF" in page.inner_text("#attention")
    assert "20%" in page.locator("tr", has_text="centre").inner_text()
    mistake.get_by_text("médian #2").click()
    feedback = page.inner_text("body")
    assert all(
        part in feedback
        for part in ("9 / 14", "That is the median.", "centre(np.array([1.0, 2.5, 7.0]))")
    )
    assert MEDIAN in page.inner_text("#centre")


def test_hidden_cases_appear_only_when_asked_for(visit):
    assert "4321.125" not in visit("out/feedback/memoriser.html").content()
    assert "4321.125" in visit("shown/feedback/memoriser.html").inner_text("body")


def test_written_answers_stand_beside_the_notes(visit):
    page = visit("out/written.html")
    notes, answer = (
        page.get_by_text("Two points for").bounding_box(),
        page.get_by_text(MARKUP).bounding_box(),
    )
    assert notes["x"] + notes["width"] <= answer["x"]


def test_names_stay_text_in_the_gradebook_and_the_terminal(graded):
    folder, said = graded
    assert "'=1+1" in gradebook(folder / "out")
    assert "[red]" in said
    assert "\x1b" not in said


def test_the_report_leads_with_what_to_teach_and_whom_to_help(visit):
    page = visit("out/report.html")
    assert "hardest question was centre" in page.inner_text("body")
    assert "3 students" in page.locator("#mistakes .entry").first.inner_text()  # with no hint
    needy = {e.partition("\n")[0]: e for e in page.locator("#attention .entry").all_inner_texts()}
    assert {name for name in needy if "[red]" not in name} == {"=1+1", "misspelt", "module"}
    assert "ask them for it" in needy["module"] and "override the mark" in needy["misspelt"]
    assert "Ask them for" in needy["=1+1"] and "Hand in" not in needy["=1+1"]
    page.get_by_label("Find a student").fill("MAX")
    assert page.locator("#students tbody tr:visible").count() == 3
    assert HELPER in visit("out/feedback/max 3.html").inner_text("#centre")


def test_the_reports_search_is_of_names_and_lasts_through_back_but_not_into_print(visit):
    page = visit("out/report.html")
    search, rows = page.get_by_label("Find a student"), page.locator("#students tbody tr:visible")
    everyone = rows.count()
    for text, count in (("9", 0), ("graded", 0), ("2, Median", 1), ("max", 3)):
        search.fill(text)
        assert rows.count() == count, text
    rows.first.locator("a").click()
    page.go_back()
    expect(search).to_have_value("max")
    expect(rows).to_have_count(3)
    page.emulate_media(media="print")
    assert rows.count() == everyone


def test_the_pages_print_whole_and_no_status_breaks_on_a_phone(visit):
    page = visit("out/report.html", 360)
    lines = (
        "c => { const r = new Range(); r.selectNodeContents(c); return r.getClientRects().length }"
    )
    assert {cell.evaluate(lines) for cell in page.locator("td.word").all()} == {1}
    folded = page.locator("#mistakes details pre").first
    assert not folded.evaluate("e => e.checkVisibility()")
    page.emulate_media(media="print")
    assert folded.evaluate("e => e.checkVisibility()")
    assert (
        page.locator(".histogram i").first.evaluate("e => getComputedStyle(e).printColorAdjust")
        == "exact"
    )
    page = visit("out/written.html")
    page.set_viewport_size({"width": 1200, "height": 100})
    page.emulate_media(media="print")
    assert page.locator(".aside").evaluate("e => e.scrollHeight == e.clientHeight")
