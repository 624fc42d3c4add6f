"""The manual against the product. With MLGRADE_TEST_REWRITE=1, the pages are brought up to date."""

import os
import re
import shlex
from pathlib import Path

import click

from courses import command
from mlgrade.cli import main
from mlgrade.course.reading.schema import CourseKeys
from support import CHECKOUT

DOCS = CHECKOUT / "docs"
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *DOCS.glob("*.md")]


def require_it_says(page, text, but_for=lambda text: text):
    if os.environ.get("MLGRADE_TEST_REWRITE"):
        page.write_text(text)
    assert but_for(page.read_text()) == but_for(text)


def test_the_tutorial_has_real_output(tmp_path, monkeypatch):
    def output_of(line):
        program, *arguments = shlex.split(line)
        said = Path(*arguments).read_text("utf-8-sig") if program == "cat" else command(*arguments)
        return "".join(f"{one.rstrip()}\n" for one in said.splitlines())

    def follow(block):
        if block["file"]:
            Path(block["file"]).parent.mkdir(exist_ok=True)
            Path(block["file"]).write_text(block["text"])
            return block[0]
        lines = re.findall(r"^\$ (.*)", block["typed"], re.MULTILINE)
        return "```console\n" + "".join(f"$ {line}\n{output_of(line)}" for line in lines) + "```"

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    blocks = (
        r"`(?P<file>[\w/.]+)`:\n\n```(?!console)\w+\n(?P<text>.*?)```|```console\n(?P<typed>.*?)```"
    )
    followed = re.sub(blocks, follow, (DOCS / "tutorial.md").read_text(), flags=re.DOTALL)
    require_it_says(
        DOCS / "tutorial.md", followed, lambda text: re.sub(r"(Versions|Limits):.*", "", text)
    )


def helps(group, parent=None, name="mlgrade"):
    context = click.Context(group, parent, name, terminal_width=100, max_content_width=100)
    yield context.command_path, group.get_help(context)
    for name, one in sorted(getattr(group, "commands", {}).items()):
        yield from helps(one, context, name)


def test_the_command_reference_is_the_help():
    everywhere = re.compile(r"\n +(-v, --verbose|(-h, )?--help) .*")
    text = (
        "# Commands\n\nThis page is made from `--help`. Every command also takes `--verbose`, "
        "which logs each step to\nstandard error.\n"
    )
    for name, said in helps(main):
        own = everywhere.sub("", said).removesuffix("\n\nOptions:")
        text += f"\n## {name}\n\n```text\n{own}\n```\n"
    require_it_says(DOCS / "commands.md", text)


def test_every_key_of_a_course_is_described():
    schema = CourseKeys.model_json_schema()
    keys = {key for model in (schema, *schema["$defs"].values()) for key in model["properties"]}
    text = "".join((DOCS / f"{page}.md").read_text() for page in ("courses", "site", "lms"))
    assert not [key for key in keys if not re.search(rf"\b{key}:|`{key}`", text)]


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {"", *(re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings)}

    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "x", page.read_text(), flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert not broken
