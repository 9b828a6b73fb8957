"""What people are shown names the right cause, the right group and the right numbers."""

import numpy as np
import polars as pl
import pytest
from conftest import BIKES

import gcor_cli
from gcor_cli.cli import explore
from gcor_cli.rules import Leak


def test_a_leak_is_judged_on_counted_rows():
    table = pl.DataFrame({"a": list("aabbab"), "y": [*"uvuv", None, None], "w": [500, 20, 30, 400, 5, 5]})
    [counted] = gcor_cli.check(table, [Leak("y")], count="w").findings
    expanded = table.select(pl.col("a", "y").gather(np.repeat(range(6), table["w"])))
    [expected] = gcor_cli.check(expanded, [Leak("y")]).findings
    assert (counted.n, counted.value) == (950, pytest.approx(expected.value))


@pytest.mark.parametrize("option", ["by", "batch"])
def test_an_unjudged_part_reports_counted_rows(option):
    table = pl.DataFrame(
        {"g": list("ppppqq"), "a": list("aabbab"), "y": list("uvuvuv"), "w": [50, 50, 50, 50, 3, 4]}
    )
    verdict = gcor_cli.check(table, [Leak("y")], count="w", **{option: "g"})
    assert [finding.n for finding in verdict.findings if finding.cause == "unjudged"] == [7]


def test_via_is_shown(gcor):
    lines = gcor("pairs", BIKES, "--via", "-f", "table").lines
    assert lines[1] == "x y via gCor x→y y→x left"
    assert any(line.startswith("date depot_kwh temperature_c ") for line in lines)


@pytest.mark.parametrize("command", ["check", "baseline"])
def test_a_second_by_is_refused(gcor, command):
    assert gcor(command, BIKES, "--by", "weather", "--by", "operator").is_refusal("--by", "only one")


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        ("check --forbid hour hires 0.2 --given hour", "--given"),
        ("explain hour hires --by hour", "--by"),
        *(
            (f"{command} --target hour --by hour", "--by")
            for command in ("pairs", "select", "groups", "report")
        ),
    ],
)
def test_a_column_with_two_roles(gcor, arguments, flag):
    command, *rest = arguments.split()
    assert gcor(command, BIKES, *rest).is_refusal(f"'hour' is named by {flag},")


def test_a_foreign_message_gains_no_flags(gcor, monkeypatch):
    def fail(*_, **__):
        raise TypeError("cannot cast `str` to `f64`")

    monkeypatch.setattr(explore, "_run", fail)
    assert "cannot cast 'str' to 'f64'" in gcor(BIKES).err


def test_groups_side_by_side_give_their_k_and_flags(gcor):
    lines = gcor("pairs", BIKES, "--by", "operator", "--columns", "w*", "-f", "table").lines
    assert lines[3].startswith("weather wind_ms 0.40 m ")
    assert any(line.startswith("m missingness") for line in lines)
    assert (
        "k = 4 "
        in gcor(
            "pairs", BIKES, "--by", "hour", "--columns", "temperature_c", "--columns", "hires", "-f", "table"
        ).out
    )


def test_together_with_has_a_legend(gcor, write, random):
    a, b = random.integers(2, size=(2, 1000))
    path = write(pl.DataFrame({"a": a, "b": b, "y": a ^ b}).write_csv())
    assert "together with: " in gcor("select", path, "--target", "y", "-f", "table").out


def test_group_labels_and_casewise_deletion(random):
    table = pl.DataFrame(random.normal(size=(400, 2)), schema=["x", "y"])
    table = table.with_columns(g=pl.Series([-0.0, -0.0, 1.5, None] * 99 + [0.0] * 4))
    assert list(gcor_cli.pairs(table, by="g").groups) == ["0", "1.5", None]
    result = gcor_cli.pairs(table, by="g", missing="casewise")
    assert (list(result.groups), result.run.n) == (["0", "1.5"], 301)


@pytest.mark.parametrize(("guilty", "named"), [("p", [None, "p"]), ("pq", [None])])
def test_the_guilty_group_is_named_when_the_whole_fails(gcor, write, random, guilty, named):
    x, noise = random.normal(size=(2, 2000))
    group = np.repeat(["p", "q"], 1000)
    path = write(
        pl.DataFrame({"g": group, "x": x, "y": np.where(np.isin(group, list(guilty)), x, noise)}).write_csv()
    )
    out = gcor("check", path, "--forbid", "x", "y", 0.3, "--by", "g", "-f", "csv").out
    assert pl.read_csv(out.encode())["group"].to_list() == named
