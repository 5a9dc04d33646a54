"""Runs the examples of each page of the manual, in order, in an empty folder.

`python` blocks share one namespace, `sh` blocks are commands, and a block with `title="name"` is saved under that name.
"""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, title, text) for language, title, text in blocks if title or language in ("python", "sh")]


def plain_commands(text):
    """The arguments of each line, if none needs a shell. A process of its own would take seconds to start."""
    lines = text.replace("\\\n", " ").splitlines()
    if all(line.startswith("graphsim ") and not re.search(r"[$|<>*;&]", re.sub(r"'.*?'", "", line)) for line in lines):
        return [shlex.split(line, comments=True)[1:] for line in lines]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, cli, shared_builds):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    namespace = {"__name__": "manual"}
    for language, title, text in examples(page):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif commands := plain_commands(text):
            for command in commands:
                done = cli(*command)
                assert done.code == 0, f"{command}\n{done.err}"
        else:
            done = subprocess.run(["bash", "-euc", text], capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = [link for link in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose) if "://" not in link[0]]
    for file, anchor in links:
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_no_two_groups_of_settings_share_a_heading():
    headings = re.findall(r"^### (.*)", (ROOT / "docs" / "settings.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(headings) == sorted(set(headings))


def test_the_settings_page_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts" / "build_settings_page.py"))
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8"), "Run scripts/build_settings_page.py."
