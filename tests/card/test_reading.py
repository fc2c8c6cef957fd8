import json
import re

import pytest

import fastscore as fs
from fastscore.card import as_card, as_cards
from tests.card.examples import EVERY_KIND, HEAD

ONE = "items: {x: {}}\n"


def test_all_faults_come_together_with_their_lines(refusal):
    message = refusal(
        HEAD + "inputs:\n  - {columns: [incme]}\n"
        "items:\n"
        "  income:\n    cuts: [2, 1]\n    points: [1, 2]\n    wieght: 2\n"
        "  b: {when: b >, closed: left}\n"
        "  c: {reverse: true}\n"
        "  c: {}\n"
        "reason: below\n"
    )
    expected = [
        (7, "cuts must rise"),
        (8, "give 3 points, not 2"),
        (9, "did you mean 'weight'"),
        (10, "for cuts items"),
        (10, "items.b.when"),
        (11, "min and max"),
        (12, "repeated; it is also on line 11"),
        (13, "did you mean 'reasons'"),
    ]
    assert "card.yaml has 8 faults" in message
    for line, words in expected:
        assert re.search(f"line {line}: .*{words}", message), words


def test_an_unread_input_is_found_beside_a_faulty_item(refusal):
    message = refusal(HEAD + "inputs: [{columns: [incme]}]\nitems: {income: {cuts: [2, 1]}}")
    assert "did you mean 'income'" in message and "must rise" in message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "items: this key is required"),
        ("items: {}", "must not be empty"),
        ("items: [a]", "expected a mapping"),
        ("items:\n  x:", "write {}"),
        ("items: {x: {cutz: [1]}}", "did you mean 'cuts'"),
        ("items: {x: {cuts: 1}}", "square brackets"),
        ("items: {x: {cuts: [1, 1]}}", "must rise"),
        ("items: {x: {cuts: [.inf]}}", "expected a number"),
        ("items: {x: {cuts: [1], levels: {a: 1}}}", "for levels items"),
        ("items:\n  x:\n    weight: 1,5", "write it like 1234.5"),
        ("items: {x: {levels: {a:1}}}", "space after the colon"),
        ("items: {x: {levels: {a: many}}}", "items.x.levels.a: expected a number"),
        ("items: {x: {levels: [{values: [a], points: 1}, {values: [a], points: 2}]}}", "'a' is listed twice"),
        ("items: {x: {when: a + b}}", "line 3: items.x.when: this is a number"),
        ("items: {x: {when: 5}}", "this is a constant"),
        ("items: {x: {scale: 0}}", "must not be 0"),
        ("items: {x: {column: a, value: b}}", "not both"),
        ("items: {x: {value: b, reverse: true}}", "reverse it in the expression"),
        ("items: {x: !!python/object/apply:print [1]}", "YAML tag"),
        ("items: {[x]: {}}", "a key must be text"),
        ("items: {x: \x01}", "line 3: the control character U+0001"),
        ("items: {x: {}\nintercept: 1", "begins on line 3"),
        (ONE + "inputs: [{columns: [x], min: 2, max: 1}]", "above max"),
        (ONE + "inputs: [{columns: [x]}, {columns: [x]}]", "listed twice"),
        (ONE + "total: {min_items: 2}", "above the number of items"),
        ("items: {x: {}, y: {}}\ntotal: {min_items: 1}", "mean or prorated"),
        (ONE + "total: {method: avg}", "'sum', 'mean' or 'prorated', found 'avg'"),
        (ONE + "total: {round: 0.5}", "whole number"),
        (ONE + "bands: {cuts: [1], labels: [a]}", "give 2 labels"),
        (ONE + "bands: {cases: [{when: points_xx > 1, label: a}]}", "did you mean 'points_x'"),
        (ONE + "---\n" + HEAD + ONE, "line 6: name: an earlier card"),
    ],
)
def test_a_fault_is_named(refusal, text, words):
    assert words in refusal(HEAD + text)


def test_numbers_are_decimal_and_exact(load_text):
    cuts = load_text(HEAD + "items: {x: {cuts: [\N{MINUS SIGN}2, .5, 010, 1e3, 9007199254740993]}}").items["x"].cuts
    assert cuts == (-2, 0.5, 10, 1000, 9007199254740993)


def test_anchors_and_merges(load_text):
    items = load_text(HEAD + "items:\n  a: &q {cuts: [1], weight: 2}\n  b: *q\n  c: {<<: *q, weight: 3}").items
    assert items["a"] == items["b"] and (items["c"].cuts, items["c"].weight) == ((1,), 3)


@pytest.mark.parametrize("options", [{}, {"indent": "\t"}, {"separators": (",", ":")}, {"ensure_ascii": False}])
def test_json_of_any_style(load_text, options):
    data = load_text(EVERY_KIND).to_dict() | {"description": "\U0001f600 \x85 \u2028 \\ud83d\\ude00 /"}
    assert load_text(json.dumps(data, **options), "card.json").to_dict() == data


def test_picking_from_several(tmp_path):
    path = tmp_path / "a:b.yaml"
    path.write_text(f"---\n{HEAD}{ONE}---\nversion: 1\nname: 'u:2'\n{ONE}---\n")
    assert [card.name for card in fs.load_all(path)] == ["t", "u:2"]
    assert as_cards([f"{path}:u:2", fs.load(f"{path}:t")]) == tuple(reversed(fs.load_all(path)))
    for source, words in [
        (path, r"pick one, as in .*yaml:t"),
        (f"{path}:v", "it holds t, u:2"),
        ([path, path], "two cards are named 't'"),
        (tmp_path / "absent.yaml", "does not exist"),
        (tmp_path, "cannot read"),
        ({"version": 1}, "from_dict"),
        ([], "no card"),
    ]:
        with pytest.raises(fs.UsageError, match=words):
            as_card(source)


@pytest.mark.parametrize(("text", "words"), [("", "holds no card"), ("a,b\n1,2", "not a card"), ("PAR1", "data file")])
def test_files_that_are_no_cards(refusal, text, words):
    assert words in refusal(text)
