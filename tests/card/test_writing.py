import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

import fastscore as fs
from fastscore.card.writing import save_all
from tests.card.examples import EVERY_KIND

TRAPS = [
    "no",
    "null",
    "~",
    "007",
    "1e3",
    "1.10",
    "0o7",
    "1:30",
    "2020-01-01",
    "<<",
    "=",
    "a:b",
    " a",
    "a #b",
    "-",
    ".5",
]
TEXT = st.sampled_from(TRAPS) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
NUMBER = st.integers(-(2**80), 2**80) | st.floats(allow_nan=False, allow_infinity=False)
ANYTHING = st.recursive(
    st.none() | st.booleans() | NUMBER | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(levels=st.dictionaries(TEXT, NUMBER, min_size=1, max_size=5), note=TEXT, counts=ANYTHING)
def test_save_then_load_loses_nothing(tmp_path_factory, levels, note, counts):
    data = {
        "version": 1,
        "name": "t",
        "description": note,
        "inputs": [{"columns": ["x"], "values": list(levels)}],
        "items": {"x": {"levels": levels}},
        "fit": {"method": "m", "counts": {"a": counts}},
    }
    for name in ("saved.yaml", "saved.json"):
        path = tmp_path_factory.getbasetemp() / name
        fs.Card.from_dict(data).save(path)
        assert repr(fs.load(path).to_dict()) == repr(data)


def test_other_readers_see_the_same_data(load_text, tmp_path):
    data = load_text(EVERY_KIND).to_dict()
    data["items"]["zip"]["levels"] = dict.fromkeys(TRAPS, 1e-7)
    card = fs.Card.from_dict(data)
    card.save(tmp_path / "a.yaml")
    card.save(tmp_path / "a.json")
    assert YAML(typ="safe").load(tmp_path / "a.yaml") == json.loads((tmp_path / "a.json").read_bytes()) == data


def test_the_file_reads_well(load_text, tmp_path):
    load_text(EVERY_KIND).save(tmp_path / "new" / "a.yaml")
    text = (tmp_path / "new" / "a.yaml").read_text(encoding="utf-8")
    for piece in ("Größe", "    when: owner = 'yes'\n", "cuts: [0.1, 0.30000000000000004]\n", "  q2: {}\n"):
        assert piece in text


@pytest.mark.parametrize("name", ["both.yaml", "both.json"])
def test_several_cards_to_a_file(load_text, tmp_path, name):
    cards = [load_text(EVERY_KIND), load_text(EVERY_KIND.replace("loans", "leases"))]
    save_all(cards, tmp_path / name)
    assert fs.load_all(tmp_path / name) == cards


def test_a_failed_save_harms_nothing(load_text, tmp_path, monkeypatch):
    card = load_text(EVERY_KIND)

    def fill_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fill_disk)
    with pytest.raises(fs.DataError, match=r"card\.yaml: No space"):
        card.save(tmp_path / "card.yaml")
    assert [path.read_text(encoding="utf-8") for path in tmp_path.iterdir()] == [EVERY_KIND]
