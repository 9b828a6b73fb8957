"""`--given`, `--by`, `--direct`, `select` and `groups --target`."""

import json

import numpy as np
import polars as pl
import pytest
from conftest import BIKES
from scipy import stats

import gcor_cli
from benchmarks import beyond_studies
from gcor_cli.rules import Independent


@pytest.fixture
def admissions(random):
    """Women apply to the harder department, and nothing else sets them apart."""
    woman = random.random(6000) < 0.5
    is_hard = random.random(6000) < np.where(woman, 0.8, 0.2)
    admitted = random.random(6000) < np.where(is_hard, 0.2, 0.7)
    return pl.DataFrame(
        {"woman": woman, "admitted": admitted, "department": np.where(is_hard, "hard", "easy")}
    )


@pytest.mark.parametrize("engine", ["polars", "dense"])
def test_given_pools_chi_squared_over_the_strata(admissions, engine):
    tables = [
        stats.contingency.crosstab(part["woman"], part["admitted"]).count
        for part in admissions.partition_by("department")
    ]
    expected = sum(stats.chi2_contingency(table, correction=False).statistic for table in tables)
    found = gcor_cli.explain(admissions, "woman", "admitted", given="department", engine=engine)
    assert found.measures["chi2"] == pytest.approx(expected)
    assert found.pair["p_value"] == pytest.approx(stats.chi2.sf(expected, 2), rel=0.02)
    np.testing.assert_allclose(found.grid.expected, sum(map(stats.contingency.expected_freq, tables)))


def test_a_fairness_check_allows_for_a_legitimate_factor(admissions):
    rules = [Independent("woman", "admitted", limit=0.1)]
    assert not gcor_cli.check(admissions, rules).passed
    assert gcor_cli.check(admissions, rules, given="department").passed


@pytest.mark.parametrize("link", beyond_studies.LINKS)
def test_columns_tied_only_through_z(link):
    score, false_alarms = beyond_studies.tied_through_z(link, 10_000, 20)
    assert score < 0.08 and false_alarms <= 0.1


def test_a_partial_correlation():
    assert np.mean([beyond_studies.partial_score(10_000, seed) for seed in range(5)]) == pytest.approx(
        0.5, abs=0.05
    )


def test_two_given_columns(random):
    z, x, y = random.normal(size=(3, 20_000))
    shift = random.integers(3, size=20_000)
    table = pl.DataFrame(
        {"x": x + z + shift, "y": y + z + shift, "z": z, "site": [f"s{own}" for own in shift]}
    )
    one, both = (gcor_cli.matrix(table, given=given)["x", "y"] for given in ("z", ["z", "site"]))
    assert both < 0.08 and one > 0.3


def test_a_column_that_the_given_one_fixes_has_no_score(random):
    z = random.integers(12, size=3000)
    table = pl.DataFrame({"x": z**2, "y": z + random.normal(size=3000), "z": z})
    assert gcor_cli.pairs(table, given="z").table["gcor_adj"].to_list() == [None]


@pytest.mark.parametrize(
    ("command", "phrase"),
    [
        (["pairs", "--given", "hour", "--target", "hour"], "named by --given"),
        (["pairs", "--given", "record"], "identifier"),
        (["baseline", "--given", "hour"], "--given"),
        (["baseline", "--weight", "hour"], "--weight"),
        (["pairs", "--by", "record"], "the limit is 200"),
        (["pairs", "--by", "date:day"], "the limit is 200"),
        (["pairs", "--by", "date:month", "--by", "hour"], "the limit is 200"),
        (["pairs", "--by", "date:fortnight"], "not 'fortnight'"),
        (["pairs", "--by", "hour:month"], "holds no dates"),
        (["pairs", "--by", "weather:3"], "cannot be cut into bins"),
        (["pairs", "--by", "operator", "-o", "a.png"], "--by does not work"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(gcor, command, phrase):
    assert gcor(command[0], BIKES, *command[1:]).is_refusal(phrase)


def test_each_group_has_the_result_of_its_own_rows(gcor):
    records = json.loads(gcor("pairs", BIKES, "--by", "weather", "-f", "json").out)["pairs"]
    for weather in ("clear", "storm"):
        alone = gcor(
            "pairs", BIKES, "--where", f"weather = '{weather}'", "--exclude", "weather", "-f", "json"
        )
        expected = [{"group": weather, **pair} for pair in json.loads(alone.out)["pairs"]]
        assert [record for record in records if record["group"] == weather] == expected


@pytest.mark.parametrize("output_format", ["table", "csv", "json", "markdown"])
@pytest.mark.parametrize(
    "command",
    [
        ["matrix"],
        ["matrix", "-m", "pred"],
        ["columns"],
        ["groups"],
        ["explain", "hour", "hires"],
        ["select", "--target", "hires"],
    ],
)
def test_every_command_goes_by_group(gcor, command, output_format):
    out = gcor(command[0], BIKES, *command[1:], "--by", "weather", "-f", output_format).out
    assert "clear" in out and "rain" in out.replace("rain_mm", "")


def test_a_reversal_leads(gcor, random):
    group, (x, noise, other) = random.integers(3, size=3000), random.normal(size=(3, 3000))
    year = np.where(np.arange(3000) < 100, np.nan, 2020 + group)
    table = pl.DataFrame(
        {"a": other, "b": other + 0.1 * noise, "x": x + 4 * group, "y": noise - x + 4 * group, "year": year}
    )
    table.write_parquet("t.parquet")
    result = gcor_cli.pairs(table, by="year")
    assert list(result.groups) == ["2020", "2021", "2022", None]
    first = result.contrasts[0]
    assert (first.x, first.y, first.directions[:4]) == ("x", "y", ["rising", "falling", "falling", "falling"])
    line = gcor("t.parquet", "--by", "year", "-f", "table").lines[3]
    assert line.startswith(f"x y {first.scores[0]:.2f}↗ {first.scores[1]:.2f}↘") and line.endswith("!")


@pytest.mark.parametrize("seed", range(3))
def test_direct_links_recover_a_tree(seed):
    table, edges = beyond_studies.tree(seed)
    assert min(beyond_studies.precision_and_recall(beyond_studies.direct_links(table), edges)) >= 0.9


def test_via_names_the_middle_of_a_chain_and_a_triangle_stays(random):
    a, b, c = random.normal(size=(3, 8000))
    chain = gcor_cli.pairs(pl.DataFrame({"a": a, "b": a + b, "c": a + b + c}), via=True).table
    assert chain.select("x", "y", "via").rows() == [("b", "c", None), ("a", "b", None), ("a", "c", "b")]
    assert len(beyond_studies.direct_links(pl.DataFrame({"a": a + b, "b": b + c, "c": c + a}))) == 3


def test_copies_keep_a_link(random):
    x = random.normal(size=2000)
    assert len(beyond_studies.direct_links(pl.DataFrame(dict.fromkeys("abcd", x)))) == 3


def noise(random, rows, **columns):
    return pl.DataFrame(random.normal(size=(rows, 12))).with_columns(
        **{name: pl.Series(own) for name, own in columns.items()}
    )


def test_select_skips_copies_and_stops(gcor, random):
    a, b, error = random.normal(size=(3, 5000))
    noise(random, 5000, b=b, a=a, copy=np.exp(a), y=2 * a + b**2 + error).write_parquet("t.parquet")
    document = json.loads(gcor("select", "t.parquet", "--target", "y", "-f", "json").out)
    assert document["selected"] == ["a", "b"]
    first, second = document["steps"]
    assert [first["r_squared"], second["r_squared"] - first["r_squared"]] == pytest.approx(
        [4 / 7, 0.22], abs=0.05
    )
    assert second["explained"] == pytest.approx(first["gain"] + second["gain"])
    known = pl.read_parquet("t.parquet").with_columns(model=2 * a + b**2)
    best = gcor_cli.explain(known, "model", "y").pair["explained_xy"]
    assert second["explained"] == pytest.approx(best, abs=0.04)
    assert gcor("select", "t.parquet", "--target", "y", "--top", 1, "-f", "names").out == "a\n"
    assert gcor("select", "t.parquet", "--target", "y", "--given", "copy", "-f", "names").out == "b\n"
    assert "2 b +" in " ".join(gcor("select", "t.parquet", "--target", "y", "-f", "table").lines)


def test_select_finds_nothing_in_noise(random):
    assert gcor_cli.select(noise(random, 3000), "column_0").selected == []


def test_select_finds_columns_that_matter_only_together(random):
    a, b = random.random((2, 4000)) < 0.5
    [first, second] = gcor_cli.select(noise(random, 4000, a=a, b=b, y=a ^ b), "y").steps
    assert {first.column, second.column} == {"a", "b"} and second.explained > 0.99 and first.gain < 0.01
    size, ratio = random.lognormal(0, 2, 20_000), random.lognormal(0, 0.5, 20_000)
    table = noise(random, 20_000, debt=size * ratio, income=size, y=np.where(ratio > 1.3, "bad", "good"))
    assert set(gcor_cli.select(table, "y").selected) == {"debt", "income"}


def test_select_predicts_every_class(random):
    a, b = random.normal(size=(2, 4000))
    table = noise(random, 4000, a=a, b=b, y=np.where(a > 0, "p", np.where(b > 0, "q", "r")))
    assert gcor_cli.select(table, "y").selected == ["a", "b"]


def test_groups_keep_what_adds_to_the_target(random):
    planned, delay = random.uniform(0, 1440, 20_000), random.exponential(15, 20_000)
    table = pl.DataFrame(
        {
            "planned": planned,
            "hours": planned / 60,
            "actual": planned + delay,
            "late": delay + random.normal(0, 25, 20_000),
        }
    )
    assert len(gcor_cli.groups(table).drop) == 2
    assert gcor_cli.groups(table, target="late").drop == ["hours"]


def test_the_target_is_kept_and_stands_for_nothing():
    assert gcor_cli.groups(BIKES, target="revenue").drop == []


@pytest.mark.parametrize("rows", [300, 500, 2000, 3000, 10_000])
@pytest.mark.parametrize("decimals", [2, 9])
def test_nothing_remains_of_copies_of_the_given_column(random, rows, decimals):
    z = random.normal(size=rows).round(decimals)
    [pair] = gcor_cli.pairs(pl.DataFrame({"x": z, "y": 2 * z, "z": z}), given=["z"]).to_polars().to_dicts()
    assert (pair["gcor_adj"], pair["flags"]) == (None, [])


def test_gaps_in_the_given_column_let_nothing_through(random):
    z, (x, y) = random.normal(size=5000), random.normal(size=(2, 5000)) / 2
    table = pl.DataFrame({"x": z + x, "y": z + y, "z": np.where(random.random(5000) < 0.3, np.nan, z)})
    assert gcor_cli.pairs(table, given=["z"]).to_polars()["gcor_adj"].item() < 0.12


def test_tiny_strata_are_named():
    table = pl.DataFrame({"x": range(40), "y": range(0, 80, 2), "z": [f"s{row // 2}" for row in range(40)]})
    notes = gcor_cli.pairs(table.cast({"x": float, "y": float}), given=["z"]).run.notes
    assert any("100% of the rows" in note for note in notes)


def test_groups_within_strata(random):
    x = random.normal(size=1000)
    table = pl.DataFrame({"x": x, "copy": 2 * x, "z": random.choice(["a", "b"], 1000)})
    assert gcor_cli.groups(table, given=["z"]).drop == ["copy"]


def test_a_measurement_is_not_dropped_for_its_own_class(random):
    age = random.normal(size=300)
    table = pl.DataFrame({"old": age > np.median(age), "age": age})
    assert gcor_cli.groups(table).drop == ["old"]
    [pair] = gcor_cli.pairs(table).to_polars().to_dicts()
    assert pair["explained_xy"] < 0.6 < pair["explained_yx"]

    assert gcor_cli.matrix(table, measure="explained").values[0, 1] == pytest.approx(pair["explained_xy"])
