"""Runs the examples of each page, in order, in a folder made by `fastscore demo`.

A block marked `output` must be what the example before it printed. In it, `...` stands for any lines.
"""

import contextlib
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import fastscore as fs
from tests.cli.running import fastscore

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert fastscore("demo", folder).status == 0
    return folder


def run_shell(script):
    lines = script.replace("\\\n", " ").strip().splitlines()
    if all(line.startswith("fastscore ") and not re.search(r"[|<>$*]", line) for line in lines):
        results = [fastscore(*shlex.split(line, comments=True)[1:]) for line in lines]  # in this process, for speed
        assert [result.err for result in results if result.status] == []
        return "".join(result.out for result in results)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.check_output(command, env=os.environ | {"PATH": path}, encoding="utf-8")


def run_example(language, code, names):
    """What it prints."""
    if language == "sh":
        return run_shell(code)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        if language == "python":
            exec(code, names)
        elif card := language == "yaml" and re.match(r"(?:# (\S+\.yaml)\n)?version:", code):
            path = Path(card[1] or "example.yaml")
            path.write_text(code, encoding="utf-8")
            assert fs.load_all(path)
    return printed.getvalue()


def shows(shown, printed):
    shown, printed = (re.sub(r" in [\d.]+ s\b| +$", "", text.strip("\n"), flags=re.M) for text in (shown, printed))
    parts = (r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in shown.splitlines())
    return re.fullmatch("".join(parts), printed + "\n")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_is_shown_and_links_lead_somewhere(page, demo, tmp_path, monkeypatch):
    text, names, printed = page.read_text(encoding="utf-8"), {}, ""
    monkeypatch.chdir(shutil.copytree(demo, tmp_path / "demo"))
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "output":
            assert shows(code, printed), printed
        else:
            printed = run_example(language, code, names)
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
