"""Runs the manual's examples and checks its links. In the output that it shows, "..." stands for anything."""

import doctest
import os
import re
import subprocess
from pathlib import Path

import pytest

import stallscope
from games import PROGRAM, PROJECT

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert found
    return "\n".join(found)


@pytest.fixture(autouse=True)
def like_a_checkout(tmp_path, monkeypatch):
    (tmp_path / "tests").symlink_to(PROJECT / "tests")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}")


def run_python(page):
    test = doctest.DocTestParser().get_doctest(blocks(page, "pycon"), {}, page, page, 0)
    failed, tried = doctest.DocTestRunner(optionflags=LOOSELY).run(test)
    assert failed == 0 and tried > 0


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def test_links():
    folders = ("docs", "src", "bench", "tests")
    pages = [*PROJECT.glob("*.md"), *(page for folder in folders for page in (PROJECT / folder).rglob("*.md"))]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose_of(page))]
    broken = []
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors_of(target)):
            broken.append(f"{page.relative_to(PROJECT)}: {link}")
    assert links and not broken


def test_python_and_fleet():
    for step in re.split(r"^\$ ", blocks("python.md", "console"), flags=re.MULTILINE)[1:]:
        command, shown = step.split("\n", 1)
        printed = subprocess.run(["bash", "-ec", command], stdout=subprocess.PIPE, text=True, check=True).stdout
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"{command}\n{printed}"
    run_python("python.md")


def test_sql():
    trace = stallscope.Trace("tests/lab/pool-1.dat")
    for query in blocks("sql.md", "sql").split(";\n")[:-1]:
        trace.sql(query)
    documented = re.findall(r"^\| `(\w+)` \| `([\w ]+)` \|", (PROJECT / "docs/sql.md").read_text(), re.MULTILINE)
    for table, columns in documented:
        if table in ("causes", "findings"):
            assert trace.table(table).columns.tolist() == columns.split()
    assert {"causes", "findings"} <= dict(documented).keys()
