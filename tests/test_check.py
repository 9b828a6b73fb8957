import json
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import BIKES
from junitparser import Failure, JUnitXml

import gcor_cli
from gcor_cli.rules import Leak


def findings(outcome):
    document = json.loads(outcome.out)
    assert document["passed"] == (outcome.code == 0)
    return [(finding["rule"], finding["x"], finding["y"]) for finding in document["findings"]]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--max-gcor 0.99", []),
        ("--max-gcor 0.95", [("redundant", "hires", "revenue")]),
        ("--max-gcor 0.95 --allow revenue 'hir*'", []),
        ("--target hires", [("leak", "revenue", "hires")]),
        ("--target hires --target hour", [("leak", "revenue", "hires")]),
        ("--target hires --max-pred 0.999", []),
        ("--target hires --allow hires revenue", []),
        ("--require hour hires 0.7", []),
        ("--require hour hires 0.9 --allow hour hires", [("expected", "hour", "hires")]),
        ("--forbid operator '*' 0.1", []),
        ("--forbid 'w*' '*_mm' 0.5", [("independent", "weather", "rain_mm")]),
    ],
)
def test_rules(gcor, flags, expected):
    outcome = gcor("check", BIKES, "-f", "json", *shlex.split(flags))
    assert (outcome.code, findings(outcome)) == (int(bool(expected)), expected)


def test_a_finding_has_its_numbers_and_a_command_that_shows_them(gcor):
    arguments = ["--where", "weather <> 'rain'", "--min-support", 10, "--target", "hires", "-f", "json"]
    finding = json.loads(gcor("check", BIKES, *arguments).out)["findings"][0]
    shown = json.loads(gcor(*shlex.split(finding["explain"])[1:], "-f", "json").out)
    assert (finding["value"], finding["n"]) == pytest.approx((shown["pred_xy_adj"], shown["n"]))
    assert (finding["limit"], finding["severity"]) == (0.9, "error")


@pytest.mark.parametrize("missing", ["keep", "pairwise", "casewise"])
@pytest.mark.parametrize(("rows", "share"), [(1000, 0.04), (10_000, 0.01), (100_000, 0.001)])
def test_leaks_through_rare_values_and_through_gaps(random, missing, rows, share):
    risk, noise, refund = random.random((3, rows))
    fraud = risk > 1 - share
    table = pl.DataFrame(
        {"risk": risk, "noise": noise, "refund": np.where(fraud, np.nan, refund), "fraud": fraud}
    )
    table = table.with_columns(table["fraud"].scatter(np.flatnonzero(random.random(rows) < 0.1), None))
    verdict = gcor_cli.check(table, [Leak("fraud")], missing=missing)
    assert {finding.x for finding in verdict.findings} == {"risk", "refund"}


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("", "No rules"),
        ("--allow hour hires", "No rules"),
        ("--max-pred 0.9", "--target"),
        ("--max-drift 0.2 --max-gcor 0.9", "--baseline"),
        ("--max-gcor 95", "from 0 to 1"),
        ("--max-gcor nan", "from 0 to 1"),
        ("--max-gcor 0.9 --sample 10", "Too few rows"),
        ("--max-gcor 0.9 --where 'hour > 24'", "none of"),
        ("--max-gcor 0.9 --columns hour", "no pair"),
        ("--max-gcor 0.9 --allow '*' '*'", "no pair"),
        ("--max-gcor 0.9 --allow hour gone", "'gone'"),
        ("--max-gcor 0.9 --allow hour record", "identifier"),
        ("--target gone", "'gone'"),
        ("--target record", "identifier"),
        ("--target hour --where 'hour = 3'", "constant"),
        ("--require hour gone 0.5", "'gone'"),
        ("--require hour hour 0.5", "different"),
        ("--require hour hires 0.5 --exclude hour", "left out"),
        ("--require hour hires 0.5 --where 'hour = 3'", "constant"),
        ("--forbid 'rec*' hour 0.5", "identifier"),
        ("--forbid hour hour 0.5", "no pair"),
        ("--forbid wind_ms hour 0.5 --missing pairwise --where \"weather = 'storm'\"", "too few rows"),
        ("--baseline nowhere.json", "Cannot read the baseline"),
    ],
)
def test_what_cannot_be_judged_is_never_a_pass(gcor, flags, phrase):
    assert gcor("check", BIKES, *shlex.split(flags)).is_refusal(phrase)


def test_a_leak_through_the_gaps_of_free_text():
    table = pl.DataFrame({"note": [f"call {i}" if i % 3 else None for i in range(900)], "x": range(900)})
    [finding] = gcor_cli.check(table.with_columns(t=pl.col("note").is_null()), [Leak("t")]).findings
    assert (finding.x, finding.value) == ("note", 1)


def test_two_configurations(gcor, write):
    write("k = 3", "gcor.toml")
    write("[tool.gcor.rules.a]\nmax-gcor = 0.5", "pyproject.toml")
    assert gcor("check", BIKES, "--max-gcor", 1).is_refusal("Both")


def test_quiet(gcor):
    passed, failed = (gcor("check", BIKES, "-q", "--max-gcor", limit) for limit in (0.99, 0.9))
    assert (passed.code, passed.out, passed.err) == (0, "", "")
    assert failed.code == 1 and "'hires' and 'revenue'" in failed.out
    assert "check failed" in gcor("check", BIKES, "-q", "--max-gcor", 0.9, "-o", "out.json").err


CONFIG = """
exclude = ["record"]
k = 5
allow = [["temperature_c", "depot_kwh"]]

[rules.copies]
max-gcor = 0.95
severity = "warn"

[rules.commuters]
require = ["hour", "hires", 0.3]
"""


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("gcor.toml", CONFIG, []),
        ("pyproject.toml", "[project]\n[tool.gcor]" + CONFIG.replace("[rules", "[tool.gcor.rules"), []),
        ("other/checks.toml", CONFIG, ["--config", "other/checks.toml"]),
    ],
)
def test_configuration(gcor, write, name, content, flags):
    write(content, name)
    outcome = gcor("check", BIKES, "-f", "json", *flags)
    assert (outcome.code, findings(outcome)) == (0, [("redundant", "hires", "revenue")])
    assert json.loads(outcome.out)["findings"][0]["name"] == "copies"
    assert gcor("check", BIKES, "--strict", *flags).code == 1
    assert findings(gcor("check", BIKES, "-f", "json", "--max-gcor", 1, *flags)) == []
    assert [json.loads(gcor(BIKES, "-f", "json", *more).out)["k"] for more in (flags, [*flags, "-k", 7])] == [
        5,
        7,
    ]
    assert gcor("check", BIKES, "--no-config").is_refusal("No rules")


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("excude = ['a']", "'exclude'"),
        ("max-gcor = 0.9", "[rules.NAME]"),
        ("k = true", "-k"),
        ("exclude = [1.5]", "--exclude"),
        ("where = 3", "--where"),
        ("allow = ['a', 'b']", "pairs"),
        ("[rules.a]\nmax_gcor = 0.9\nseverty = 'warn'", "'severity'"),
        ("[rules.a]\nmax_gcor = 0.9\nseverity = 'info'", "error, warn"),
        ("[rules.a]\nmax_gcor = 0.9\nmax_pred = 0.9", "'max-pred'"),
        ("[rules.a]\nmax_gcor = '0.9'", "from 0 to 1"),
        ("[rules.a]\nrequire = ['x', 0.9]", "X, Y, SCORE"),
        ("[rules.a]", "exactly one"),
        ("[rules", "Expected"),
    ],
)
def test_a_bad_configuration(gcor, write, content, phrase):
    write(content, "gcor.toml")
    assert gcor("check", BIKES, "--max-gcor", 1).is_refusal("gcor.toml", phrase)


@pytest.fixture
def hostile(tmp_path):
    names = ["-<a&\x00]]>", "b%0A\n::error::x"]
    pl.DataFrame(dict.fromkeys(names, np.arange(100))).write_parquet(tmp_path / "t.parquet")
    return ["check", "t.parquet", "--max-gcor", 0.9, "--require", *names, 0.5]


def test_junit(gcor, hostile):
    assert gcor(*hostile, "-o", "report.xml").code == 1
    [suite] = JUnitXml.fromfile("report.xml")
    passed, failed = suite
    assert (suite.tests, suite.failures, passed.is_passed, failed.name) == (2, 1, True, "redundant")
    assert isinstance(failed.result[0], Failure) and "-<a&" in failed.result[0].message


def test_github_annotations(gcor, hostile):
    annotation, summary = gcor(*hostile, "-f", "github").out.splitlines()
    assert annotation.startswith("::error title=gcor%3A redundant::") and "b%250A" in annotation
    assert summary.startswith("Failed")


@pytest.mark.parametrize("output_format", ["table", "markdown", "csv"])
def test_other_formats(gcor, output_format):
    assert "gcor explain" in gcor("check", BIKES, "--max-gcor", 0.9, "-f", output_format).out
    assert gcor("check", BIKES, "--max-gcor", 1, "-f", output_format).code == 0


def test_the_baseline_is_never_overwritten_by_a_check(gcor):
    gcor("baseline", BIKES, "-o", "b.json")
    assert gcor("check", BIKES, "--baseline", "b.json", "-o", "b.json").is_refusal("is a baseline")
    assert "gcor-baseline" in Path("b.json").read_text()
