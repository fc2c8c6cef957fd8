import json

import pytest

import fastscore as fs
from tests.cli.running import fastscore


@pytest.fixture
def demo(tmp_path, monkeypatch):
    from fastscore.cli.demo.folder import fill

    fill(tmp_path)
    monkeypatch.chdir(tmp_path)


def test_python_gives_what_the_commands_print(demo):
    checked = fs.check("card.yaml", "lake")
    assert fs.to_text(checked) == fastscore("check", "card.yaml", "lake").out
    assert fs.to_text(fs.load("card.yaml")) == fastscore("show", "card.yaml").out
    moved = fs.drift("card.yaml", "lake", "applicants.csv", where="region = 'north'")
    printed = fastscore(
        "drift", "card.yaml", "lake", "--reference=applicants.csv", "--where=region = 'north'", "--json"
    )
    assert json.loads(fs.to_json(moved)) == printed.json
    assert printed.json["where"] == "region = 'north'"
    assert "Where: region = 'north'" in fs.to_text(moved)


def test_pages_from_python(demo, tmp_path):
    compared = fs.compare("applicants.csv", "defaulted", models=["zscore", "logistic"], resamples=0, draws=0)
    fs.to_html(compared, "page.html")
    assert "Models of defaulted compared" in (tmp_path / "page.html").read_text()
    with pytest.raises(fs.UsageError, match="no such report"):
        fs.to_html(fs.check("card.yaml"), "page.html")
    with pytest.raises(fs.UsageError, match=r"fs\.to_html"):
        fs.evaluate("card.yaml", "lake", html="page.html")


def test_a_stopped_run_still_gives_its_counts(demo):
    stopped = fastscore("run", "card.yaml", "applicants.csv", "-o", "out.csv", "--max-missing", "0", "--json")
    assert stopped.status == 3
    assert json.loads(stopped.out)["rows"] == fs.score("card.yaml", "applicants.csv").height
