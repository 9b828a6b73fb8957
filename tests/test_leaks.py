"""Each way in which a column can give a target away."""

import json
import shlex

import numpy as np
import polars as pl
import pytest

import gcor_cli
from gcor_cli.rules import Independent, Leak

ROWS = 6000
RANDOM = np.random.default_rng(3)
STATUS, POSTCODE = RANDOM.integers(5, size=ROWS), RANDOM.integers(10_000, 11_200, ROWS)
LABEL, AMOUNT = RANDOM.random(ROWS) < 0.3, 1 + RANDOM.random(ROWS)
BY_POSTCODE = RANDOM.random(12_000)[POSTCODE] < 0.5
CASES = {
    "one class": (AMOUNT * (STATUS > 0), [f"s{status}" for status in STATUS], "error", "predicts one class"),
    "prefix": ([f"{'AB'[int(own)]}-{i}" for i, own in enumerate(LABEL)], LABEL, "error", "sorted order"),
    "order": ([f"id{i}" for i in range(ROWS)], np.arange(ROWS) < 1500, "error", "sorted order"),
    "postcode": (POSTCODE, BY_POSTCODE, "error", "read as codes"),
    "gaps": (
        [None if own else f"call {i * 7919 % ROWS}" for i, own in enumerate(LABEL)],
        LABEL,
        "error",
        "gaps",
    ),
    "half of the positives": (AMOUNT * (LABEL & (STATUS % 2 == 1)), LABEL, "warn", "and no other rows"),
    "sign lost": (np.abs(AMOUNT - 1.5), AMOUNT, "error", "by its values"),
}


@pytest.mark.parametrize("gaps", [0, 50])
@pytest.mark.parametrize("case", CASES)
def test_a_leak_is_found_and_its_command_runs(gcor, case, gaps):
    suspect, target, severity, phrase = CASES[case]
    table = pl.DataFrame({"x": suspect, "noise": np.random.default_rng(0).random(ROWS), "t t": target})
    table.with_columns(table["t t"].scatter(np.arange(gaps), None)).write_parquet("t.parquet")
    outcome = gcor("check", "t.parquet", "--target", "t t", "-f", "json")
    [finding] = json.loads(outcome.out)["findings"]
    assert (finding["x"], finding["severity"], outcome.code) == ("x", severity, severity == "error")
    assert phrase in finding["message"]
    shown = json.loads(gcor(*shlex.split(finding["explain"])[1:], "-f", "json").out)
    assert shown["n"] == finding["n"] == ROWS - gaps
    if case in ("prefix", "order", "postcode", "sign lost"):
        assert shown["pred_xy_adj"] == pytest.approx(finding["value"])


def test_a_pocket_is_only_a_warning(random):
    x, y = random.random((2, 200_000))
    verdict = gcor_cli.check(pl.DataFrame({"x": np.where(y < 0.1, y, 0.1 + x), "y": y}), [Leak("y")])
    assert verdict.passed and "pocket" in verdict.findings[0].message


def test_a_moderate_relation_is_no_pocket(random):
    x, noise = random.normal(size=(2, 5000))
    assert not gcor_cli.check(pl.DataFrame({"x": x, "y": x + 2 * noise}), [Leak("y", limit=0.3)]).passed


def test_a_pass_shows_the_nearest_miss(gcor):
    pl.DataFrame({"far": POSTCODE, "near": AMOUNT + STATUS / 5, "y": AMOUNT}).write_csv("t.csv")
    outcome = gcor("check", "t.csv", "--target", "y", "--max-gcor", 0.95)
    assert outcome.code == 0 and "nearest: 'near' predicts 'y'" in outcome.out
    assert "nearest: 'near' and 'y' score" in outcome.out


def test_the_rule_and_the_ranking_agree_on_a_rare_target():
    table = pl.DataFrame({"x": AMOUNT, "y": AMOUNT > 1.995})
    [finding] = gcor_cli.check(table, [Leak("y", limit=0.8)]).findings
    assert finding.value == gcor_cli.pairs(table, target="y").table["pred_xy_adj"].item()


def test_forbid_tries_integers_as_codes():
    table = pl.DataFrame({"postcode": POSTCODE, "group": BY_POSTCODE, "other": LABEL})
    [finding] = gcor_cli.check(table, [Independent("postcode", "*", limit=0.3)]).findings
    assert finding.y == "group" and "as codes" in finding.message


@pytest.mark.parametrize("sides", [("*", "label"), ("label", "*")])
@pytest.mark.parametrize(
    ("column", "phrase"),
    [
        ([f"{'AB'[int(own)]}-{i}" for i, own in enumerate(LABEL)], "by its sorted order"),
        ([f"call {i}" if own else None for i, own in enumerate(LABEL)], "by its"),
        ([[1] if own else None for own in LABEL], "by its gaps"),
    ],
)
def test_forbid_sees_the_skipped_columns_that_a_glob_means(column, phrase, sides):
    table = pl.DataFrame({"suspect": column, "label": LABEL, "amount": AMOUNT})
    [finding] = gcor_cli.check(table, [Independent(*sides, limit=0.3)]).findings
    assert finding.x == "suspect" and phrase in finding.message and finding.value > 0.7
    innocent = table.with_columns(pl.col("suspect").shuffle(1))
    assert gcor_cli.check(innocent, [Independent(*sides, limit=0.3)]).findings == []
