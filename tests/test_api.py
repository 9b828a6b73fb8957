import doctest

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import BIKES, IRIS, ROOT
from polars.testing import assert_frame_equal

import gcor_cli
from gcor_cli.engine.levels.binning import discretize
from gcor_cli.gate.baseline.file import load
from gcor_cli.gate.rules.drift import Drift
from gcor_cli.gate.rules.leak import Leak
from gcor_cli.gate.rules.redundant import Redundant
from gcor_cli.read import Table


@pytest.mark.parametrize(
    "load",
    [
        str,
        lambda path: [path],
        pl.read_csv,
        pl.scan_csv,
        pd.read_csv,
        lambda path: pl.read_csv(path).to_arrow(),
    ],
)
def test_every_kind_of_input_gives_the_same_matrix(load):
    np.testing.assert_array_equal(gcor_cli.matrix(load(BIKES)).values, gcor_cli.matrix(BIKES).values)


def test_awkward_pandas_columns():
    table = pd.DataFrame(
        {
            0: [1, "2", 3.5, None],
            "cut": pd.cut([1, 5, 9, np.nan], 2),
            "period": pd.period_range("2024-01", periods=4, freq="M"),
            "zoned": pd.to_datetime(["2024-01-01T00:00+05:30"] * 4),
            "nullable": pd.array([1, None, 2, 3], "Int64"),
        }
    )
    found = gcor_cli.columns(table).table
    assert found["name"][0] == "0"
    assert found["distinct"].to_list() == [3, 2, 4, 1, 3]
    assert found["missing"].to_list() == [1, 1, 0, 0, 1]


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_names_are_never_patterns(make):
    table = make({"*": [1, 2, 1, 2], "^a$": [1, 2, 1, 2], "a": [1, 1, 2, 2], "len": [1, 1, 2, 2]})
    result = gcor_cli.matrix(table)
    assert (result["*", "^a$"], result["*", "a"], result["a", "len"]) == (1, 0, 1)
    assert result.to_polars().columns == ["*", "^a$", "a", "len"]
    assert gcor_cli.matrix(table, columns=["a", "*"]).columns == ["a", "*"]


def test_target_is_y_and_ranks_by_pred():
    listed = gcor_cli.pairs(BIKES, target="weather").table
    assert set(listed["y"]) == {"weather"} and listed.height == 9
    assert listed["pred_xy_adj"].is_sorted(descending=True)
    pred = gcor_cli.matrix(BIKES, measure="pred")
    assert listed["pred_xy"].to_list() == pytest.approx([pred[x, "weather"] for x in listed["x"]], abs=1e-12)


def test_target_joins_the_chosen_columns():
    assert gcor_cli.pairs(IRIS, target="Species", columns="Petal*").table.height == 2


def test_min_score_filters_on_the_adjusted_score():
    everything, strong = gcor_cli.pairs(BIKES).table, gcor_cli.pairs(BIKES, min_score=0.5, top=3)
    assert strong.total == (everything["gcor_adj"] >= 0.5).sum() > 3
    assert_frame_equal(strong.table, everything.head(3), rel_tol=0, abs_tol=1e-12)


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"k": 2.5}, "`k`"),
        ({"missing": "drop"}, "pairwise"),
        ({"measure": "r"}, "gcor"),
        ({"threads": 0}, "`threads`"),
    ],
)
def test_bad_options(options, phrase):
    with pytest.raises(gcor_cli.GcorError, match=phrase):
        gcor_cli.matrix(IRIS, **options)


@pytest.mark.parametrize("data", [42, [], {"x": [1]}, [[1, 2]]])
def test_what_is_no_table(data):
    with pytest.raises(gcor_cli.GcorError, match="Expected paths"):
        gcor_cli.matrix(data)


def test_the_library_prints_nothing(capfd):
    gcor_cli.pairs(BIKES)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("options", [{}, {"missing": "casewise"}, {"where": "hour > 5"}])
def test_an_open_table_is_read_once_and_answers_as_the_functions_do(monkeypatch, tmp_path, options):
    gcor_cli.baseline(BIKES, **options).save(tmp_path / "b.json")
    rules = [Leak("wind_ms", limit=0.3), Drift(tmp_path / "b.json")]
    questions = [
        ("matrix", (), lambda result: result.values.tolist()),
        ("explain", ("hour", "hires"), lambda result: result.across_k.rows()),
        ("pairs", (), lambda result: result.table.rows()),
        ("check", (rules,), lambda result: [finding.message for finding in result.findings]),
        ("groups", (), lambda result: result.drop),
        ("columns", (), lambda result: result.table.rows()),
    ]
    expected = [look(getattr(gcor_cli, name)(BIKES, *more, **options)) for name, more, look in questions]
    fetched, fetch = [], Table._fetch
    monkeypatch.setattr(
        Table,
        "_fetch",
        lambda *call: fetched.extend(call[1] if call[0].sheet.sources else []) or fetch(*call),
    )
    with gcor_cli.open(BIKES, **options) as table:
        assert [look(getattr(table, name)(*more)) for name, more, look in questions] == expected
        assert table.diff(load(tmp_path / "b.json")).changes == []
    # The check and the diff each look again at how the dates are spelt.
    assert sorted(fetched) == sorted([*pl.read_csv(BIKES).columns, "date", "date"])
    with pytest.raises(gcor_cli.GcorError, match="closed"):
        table.matrix()


def test_a_report_with_rules_bins_each_column_once(monkeypatch):
    binned = []
    monkeypatch.setattr(
        "gcor_cli.engine.dataset.discretize",
        lambda *call: binned.append((call[0].name, call[0].kind)) or discretize(*call),
    )
    report = gcor_cli.report(BIKES, target="hires", rules=[Leak("hires"), Redundant(limit=0.9)], time="none")
    assert len(binned) == len(set(binned)) >= len(report.columns)


def test_under_a_scan_the_report_and_the_matrix_have_one_pred():
    matrix = gcor_cli.matrix(BIKES, measure="pred", k="scan")
    for x, y, pred in gcor_cli.report(BIKES, k="scan").pairs.select("x", "y", "pred_xy_adj").rows():
        assert pred == pytest.approx(matrix[x, y], abs=1e-12)


def test_python_hears_of_parameters_and_the_shell_of_flags(gcor):
    with pytest.raises(gcor_cli.GcorError, match=r"^`limit` must"):
        Leak("hires", limit=2)
    assert gcor("check", BIKES, "--target", "hires", "--max-pred", 2).is_refusal("--max-pred must")
    assert "`categorical`" in gcor_cli.matrix(BIKES).run.skipped[0].sentence
    assert gcor(BIKES, "--columns", "`k`").is_refusal("--columns: no column matches '`k`'")


def test_the_package_docstring(monkeypatch):
    monkeypatch.chdir(ROOT)
    assert doctest.testmod(gcor_cli) == (0, 2)
