"""The desk inside the site, under a path."""

from contextlib import closing

from flask.testing import FlaskClient

from desks import Marker
from mlgrade.store.folder import OutputFolder

DESK = "/staff/desk/done"


class BelowAPath(FlaskClient):
    """As the server hands requests on. An address that leaves out the path fails."""

    def open(self, *arguments, **options):
        if arguments and isinstance(address := arguments[0], str):
            assert address.startswith("/ml/"), address
            options["base_url"] = "http://localhost/ml"
            arguments = (address.removeprefix("/ml"),)
        return super().open(*arguments, **options)


def signed_in(door, who):
    door.app.test_client_class = BelowAPath
    return Marker(door.app.test_client()).open(f"/ml/in/{door.links[who].rpartition('/')[2]}")


def test_a_review_and_a_comment_that_the_student_sees_at_its_line_once_published(door):
    assistant, student = signed_in(door, "t1"), signed_in(door, "001")
    assistant.open(f"/ml{DESK}/mark/centre/all").follow("Go through")
    assistant.mark(points="1", flag="For staff.", **{assistant.line("median"): "Not the mean."})
    assistant.follow("Tess Trial", ".facets")
    assistant.send("#many", row=assistant.values("[name=row]"), points="2").agree()
    assert assistant.follow("Consistency").text(".markers").count("Tess Trial") == 1
    assert "From 1 to 2" in assistant.follow("Its history").text()
    assert "gave 2 / 3" in assistant.follow("Student ").text()

    assert "Not the mean." not in student.open("/ml/assignments/done").text()
    door.course.run("publish", "done")
    said = student.open("/ml/assignments/done").text("#centre pre:has(.at-line)")
    assert said.endswith("return x - np.median(x)Comment. Not the mean.")
    assert "For staff." not in str(student.page)


def test_an_assistant_cannot_put_a_student_back_by_undoing_the_drop(door):
    with closing(OutputFolder(door.course.path / "marks/done")) as folder:
        page = f"/ml{DESK}/students/{folder.records.alias('001')}"
    signed_in(door, "i1").open(page).send("[action$=drop]", drop="yes")
    assistant = signed_in(door, "t1").open(page)
    assert assistant.send(".history form").status == 403
    assert "Dropped: not in the gradebook" in assistant.open(page).text()
