import shutil
import subprocess

import pandas as pd
import pytest
from rich.console import Console

import fastscore as fs
from fastscore.report.fit import fit_sheet
from tests.sources.text.tables import card_of

pyreadstat = pytest.importorskip("pyreadstat")

ROWS = pd.DataFrame({"ID": [1, 2, 3, 4], "Sleep": [1, 2, 3, None], "town": ["a", "", "b", "a"]})
LABELS = {"Sleep": {1: "Never", 2: "Often", 3: "Always"}}


@pytest.mark.parametrize("suffix", ["sav", "dta"])
@pytest.mark.parametrize(
    "levels", [{1: 0, 2: 5, 3: 9}, {"never": 0, "Often": 5, "Always": 9}, {"Never": 0, 2: 5, 3: 9}]
)
def test_a_value_is_named_by_its_code_or_its_label(tmp_path, suffix, levels):
    getattr(pyreadstat, f"write_{suffix}")(ROWS, path := tmp_path / f"a.{suffix}", variable_value_labels=LABELS)
    found = fs.score(card_of(sleep={"levels": levels, "missing_points": -1}), path)
    assert found.select("ID", "score").rows() == [(1, 0), (2, 5), (3, 9), (4, -1)]


def test_user_missing_codes_are_missing(tmp_path):
    pyreadstat.write_sav(ROWS, path := tmp_path / "a.sav", missing_ranges={"Sleep": [3], "town": ["b"]})
    summary = fs.run(card_of(sleep={}, town={"levels": {"a": 1}}), path, tmp_path / "out.csv")
    assert {name: item.missing for name, item in summary.cards["test"].items.items()} == {"sleep": 2, "town": 2}


def test_sas_transport_and_a_damaged_file(tmp_path):
    pyreadstat.write_xport(ROWS, path := tmp_path / "a.xpt")
    assert fs.score(card_of(sleep={}), path)["score"].to_list() == [1, 2, 3, None]
    (path := tmp_path / "a.sas7bdat").write_text("x\n1\n")
    with pytest.raises(fs.DataError, match=r"a.sas7bdat: cannot be read"):
        fs.score(card_of(x={}), path)


@pytest.mark.parametrize("suffix", ["sav", "dta"])
@pytest.mark.parametrize("method", ["kerby", "burgess", "zscore", "points"])
def test_fit_keeps_the_order_of_labels_and_shows_them(tmp_path, capsys, suffix, method):
    rows = pd.DataFrame({"Sleep": [1, 2, 10] * 200, "ill": [0, 0, 1] * 180 + [1, 1, 0] * 20})
    labels = {"Sleep": {10: "Always", 1: "Never", 2: "Often"}}
    getattr(pyreadstat, f"write_{suffix}")(rows, path := tmp_path / f"a.{suffix}", variable_value_labels=labels)
    card = fs.fit(path, "ill", method)
    assert card.items == fs.fit(rows, "ill", method).items
    assert list(card.fit.items["Sleep"]["labels"]) == ["1 = Never", "2 = Often", "10 = Always"]
    Console(width=200).print(*fit_sheet(card))
    assert "1 = Never, 2 = Often, 10 = Always" in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("readstat"), reason="needs ReadStat's command")
def test_a_sas_data_set(tmp_path):
    pyreadstat.write_dta(ROWS, tmp_path / "a.dta")
    subprocess.run(["readstat", "a.dta", "a.sas7bdat"], cwd=tmp_path, check=True)
    card = card_of(sleep={}, town={"levels": {"a": 10, "b": 20}, "missing_points": 0})
    assert fs.score(card, tmp_path / "a.sas7bdat")["score"].to_list() == [11, 2, 23, None]
