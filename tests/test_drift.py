import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, ROOT

import gcor_cli
from benchmarks import gate_studies
from gcor_cli.gate.baseline.file import lines, load
from gcor_cli.rules import Drift

TABLE = pl.read_csv(BIKES)
VERSION_1 = ROOT / "tests" / "data" / "baseline-v1.json"


VERSION_2 = VERSION_1.with_name("baseline-v2.json")


def drift(table, **options):
    return gate_studies.drift_findings(gcor_cli.baseline(TABLE, **options), table)


def version_1_drift(table):
    return gcor_cli.check(table, [Drift(VERSION_1)]).findings


VERSION_3 = VERSION_1.with_name("baseline-v3.json")


def saved_again(path):
    return json.loads(path.read_text()), json.loads("".join(lines(load(path))))


def test_version_1_opens_whole(gcor):
    old, new = saved_again(VERSION_1)
    assert new["schema"] == 3 and all(new[name] == old[name] for name in old.keys() - {"schema"})
    assert gcor("check", BIKES, "--baseline", VERSION_1, "--max-drift", 0).code == 0


def test_version_3_opens_whole(gcor):
    assert "".join(lines(load(VERSION_3))) == VERSION_3.read_text()
    assert "'revenue': its values are about" in gcor("status", "--baseline", VERSION_3).out


def test_version_2_opens_whole(gcor):
    old, new = saved_again(VERSION_2)
    assert all(new[name] == old[name] for name in old.keys() - {"schema", "learned"})
    old, new = old["learned"], new["learned"]
    assert [batch["digest"] for batch in new["batches"]] == old["batches"] and new["columns"] == old[
        "columns"
    ]
    for group, history in {"": old["history"], **old["groups"]}.items():
        migrated = {(name, *columns): values for name, columns, values in new["records"][group]["history"]}
        for *key, values in history:
            expected = (
                10 ** np.array(values, float) if key[0] in ("small", "large") else np.array(values, float)
            )
            np.testing.assert_allclose(np.array(migrated[tuple(key)], float), expected, rtol=0.005)
    replay = ["check", BIKES, "--baseline", VERSION_2, "--batch", "date:month", "-f", "json"]
    verdict = json.loads(gcor(*replay).out)
    assert verdict["passed"] and [finding["cause"] for finding in verdict["findings"]] == ["held"] * 12
    is_north = pl.col("operator") == "north"
    broken = TABLE.with_columns(pl.when(is_north).then(pl.col("revenue") * 100).otherwise("revenue"))
    [finding] = gcor_cli.check(broken.tail(414), [Drift(VERSION_2)]).findings
    assert (finding.x, finding.cause, finding.group) == ("revenue", "scale", "north")


def damaged_numbers(document):
    """The document with each of its first numbers in turn spelt as text."""
    for key, value in list(document.items() if isinstance(document, dict) else enumerate(document))[:12]:
        if isinstance(value, dict | list):
            yield from damaged_numbers(value)
        elif type(value) in (int, float):
            document[key] = str(value)
            yield key
            document[key] = value


@pytest.mark.parametrize("file", [VERSION_2, VERSION_3], ids=["2", "3"])
def test_no_number_may_be_text(tmp_path, file):
    document, path = json.loads(file.read_text()), tmp_path / "b.json"
    for _ in damaged_numbers(document):
        path.write_text(json.dumps(document))
        with pytest.raises(gcor_cli.GcorError, match="damaged"):
            load(path)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        (r'(\["missing", "hires", ).*\]', r"\1null]"),
        (r'\["missing", "hires", .*\],', ""),
        (r'(\["commonest", "hires", \[)[\d.]+,', r"\1"),
        (r'(\["commonest", "hires", \[)', r"\g<1>1"),
        (r'"commonest", "hires"', '"commonest", "hirez"'),
        (r'"strength"', '"odd"'),
        (r'"steady"}', '"odd"}'),
        (r'"learned"', '"learnt"'),
    ],
)
def test_a_damaged_history(gcor, write, pattern, damage):
    path = write(re.sub(pattern, damage, VERSION_2.read_text()), "b.json")
    assert gcor("check", BIKES, "--baseline", path).is_refusal("damaged")


@pytest.mark.parametrize("old", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_an_old_format_gains_the_new_statistics_and_keeps_what_it_caught(gcor, write, old):
    path = write(old.read_text(), "b.json")
    renamed = TABLE.with_columns(pl.col("weather").str.to_uppercase())
    shuffled = TABLE.with_columns(pl.col("depot_kwh").shuffle(1), pl.col("revenue").shuffle(1))

    def blamed(table):
        return {own.x for own in gcor_cli.check(table, [Drift(path)]).findings if not own.is_warning}

    assert "weather" not in blamed(renamed) and "revenue" in blamed(shuffled)
    TABLE.sample(4900, seed=1).write_csv("more.csv")
    assert gcor("baseline", "more.csv", "--append", "-o", path).code == 0
    assert "weather" in blamed(renamed) and "revenue" in blamed(shuffled)


def test_the_file_is_stable_and_holds_no_value(gcor):
    text = gcor("baseline", BIKES).out
    TABLE.select(reversed(TABLE.columns)).write_parquet("other.parquet")
    assert gcor("baseline", "other.parquet", "--where", "weather <> 'secret'").out == text
    assert not any(word in text for word in ("clear", "storm", "north", "R04680", "2025-"))


@pytest.mark.parametrize("options", [{}, {"k": "scan"}, {"missing": "pairwise"}, {"missing": "casewise"}])
def test_a_smaller_sample_in_other_units_passes(options):
    assert drift(TABLE.sample(1000, seed=1).with_columns(pl.col("temperature_c") * 1.8), **options) == []


@pytest.mark.parametrize(
    ("change", "column", "phrase"),
    [
        (pl.col("temperature_c").shuffle(1), "temperature_c", "more of its relations changed"),
        (-pl.col("revenue"), "revenue", "now falls"),
        (pl.format("h{}", "hour").alias("hour"), "hour", "was numeric, and is now categorical"),
        (pl.lit("x").alias("operator"), "operator", "now constant"),
        (pl.lit(None).alias("hires"), "hires", "now empty"),
        (pl.when(pl.int_range(pl.len()) < 5).then("hires"), "hires", "nearly constant"),
        (
            pl.col("revenue").alias("operator").round().cast(pl.String) + "x!",
            "operator",
            "more of its relations changed",
        ),
    ],
)
def test_one_broken_column_is_one_finding(change, column, phrase):
    [finding] = version_1_drift(TABLE.with_columns(change))
    assert finding.x == column and phrase in finding.message


def test_columns_that_come_and_go(gcor):
    gone, new = version_1_drift(TABLE.drop("hour").with_columns(new=pl.col("hires")))
    assert (gone.x, gone.y, new.x, new.severity) == ("hour", None, "new", "warn")
    assert gcor("check", BIKES, "--baseline", VERSION_1, "--exclude", "hour").code == 0


def test_forced_kinds_are_pinned():
    assert drift(TABLE, categorical=["hour", "record"]) == []


def test_an_allowed_pair_may_drift(gcor):
    TABLE.with_columns(pl.col("revenue").shuffle(1)).write_csv("new.csv")
    flags = ["check", "new.csv", "--baseline", VERSION_1]
    assert (gcor(*flags).code, gcor(*flags, "--allow", "revenue", "*").code) == (1, 0)


@pytest.mark.parametrize("seed", range(10))
def test_simulated_samples(seed):
    assert not gate_studies.cries_wolf(seed, 2000)
    assert gate_studies.catches_shuffle(seed, 6000) == (True, True)


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda text: text.replace('"schema": 1', '"schema": 4'), "Upgrade gcor"),
        (lambda text: text[:-200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "not made by"),
        (lambda text: text.replace('["date", "hires"', '["date", "hour"'), "damaged"),
        (lambda text: text.replace(", 0.9", ", 9."), "damaged"),
        (lambda text: text.replace('"n": 5000', '"n": "5000"'), "damaged"),
        (lambda text: re.sub(r'", 0\.\d+, 0\.\d+,', '", null, null,', text), "damaged"),
        (lambda text: re.sub(r'", 0\.\d+,', '", null,', text), "damaged"),
        (lambda text: text.replace('"used"', '"odd"'), "damaged"),
        (lambda text: text.replace('"keep"', '"other"'), "--missing"),
    ],
)
def test_an_unreadable_baseline(gcor, write, damage, phrase):
    assert gcor("check", BIKES, "--baseline", write(damage(VERSION_1.read_text()), "b.json")).is_refusal(
        phrase
    )


@pytest.mark.parametrize(
    ("flags", "phrase"), [(["-k", 3], "pins -k 10"), (["--sample", 100], "Too few rows")]
)
def test_an_unfair_comparison_is_refused(gcor, flags, phrase):
    assert gcor("check", BIKES, "--baseline", VERSION_1, *flags).is_refusal(phrase)


def test_diff_takes_tables_and_baselines_alike(gcor):
    TABLE.with_columns(pl.col("depot_kwh").shuffle(1)).rename({"operator": "firm"}).write_csv("new.csv")
    gcor("baseline", "new.csv", "-o", "new.json")
    for old in (BIKES, VERSION_1):
        for new in ("new.csv", "new.json"):
            changes = json.loads(gcor("diff", old, new, "-f", "json").out)["changes"]
            assert [(change["change"], change["x"], change["y"]) for change in changes[:3]] == [
                ("vanished", "operator", None),
                ("added", "firm", None),
                ("moved", "depot_kwh", "temperature_c"),
            ]
            assert (np.diff([change["delta"] for change in changes[2:]]) >= 0).all()
    for output_format in ("table", "csv", "markdown"):
        assert "depot_kwh" in gcor("diff", BIKES, "new.csv", "-f", output_format).out
        assert "depot_kwh" not in gcor("diff", BIKES, BIKES, "-f", output_format).out


def test_baselines_with_other_settings_do_not_compare(gcor):
    gcor("baseline", BIKES, "-k", 4, "-o", "coarse.json")
    assert gcor("diff", VERSION_1, Path("coarse.json")).is_refusal("different settings")
