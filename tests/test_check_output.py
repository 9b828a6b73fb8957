"""What a check leaves behind for CI, and where its settings come from."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import BIKES
from junitparser import Error, JUnitXml


@pytest.fixture
def copies(write):
    """Twenty equal columns, so 190 pairs."""
    return write(pl.DataFrame({f"c{index}": np.arange(100) for index in range(20)}).write_csv())


def test_every_output_is_written(gcor):
    flags = ["-o", "a.json", "-o", "a.xml", "-o", "-", "-f", "github"]
    outcome = gcor("check", BIKES, "--max-gcor", 0.95, *flags)
    assert (outcome.code, outcome.out[:7], outcome.err) == (1, "::error", "")
    assert json.loads(Path("a.json").read_text())["passed"] is False
    assert JUnitXml.fromfile("a.xml").failures == 1


def test_no_output_is_an_input_or_given_twice(gcor, copies):
    assert gcor(copies, "-o", "a.json", "-o", copies).is_refusal("also an input")
    assert gcor(copies, "-o", "a.json", "-o", "./a.json").is_refusal("twice")


def test_each_rule_has_one_of_the_first_annotations(gcor, copies):
    flags = ["--forbid", "c1*", "*", 0.5, "--max-gcor", 0.9, "-f", "github"]
    first, second, *_ = gcor("check", copies, *flags).out.splitlines()
    assert "independent" in first and "redundant" in second


def test_junit_names_differ_and_findings_are_capped(gcor, copies):
    rules = ["--require", "c0", "c1", 0.5, "--require", "c0", "c1", 0.6, "--max-gcor", 0.9]
    gcor("check", copies, *rules, "-o", "a.xml")
    [cases] = map(list, JUnitXml.fromfile("a.xml"))
    assert len({case.name for case in cases}) == 3
    assert cases[-1].result[0].text.endswith("and 90 more; --format json lists them all")


@pytest.mark.parametrize(
    ("mistake", "phrase"),
    [(["gone.csv"], "gone.csv"), ([BIKES, "--odd"], "--odd"), ([BIKES, "-k", "x"], "-k")],
)
def test_a_check_that_cannot_run_leaves_no_old_pass(gcor, mistake, phrase):
    assert gcor("check", BIKES, "--max-gcor", 1, "-o", "a.xml").code == 0
    assert gcor("check", *mistake, "--max-gcor", 1, "-o", "a.xml").is_refusal(phrase)
    [[case]] = JUnitXml.fromfile("a.xml")
    assert isinstance(case.result[0], Error) and phrase in case.result[0].message


def test_an_error_never_overwrites_an_input(gcor, copies):
    before = copies.read_text()
    assert gcor("check", copies, "--max-gcor", 1, "-f", "junit", "-o", copies).is_refusal("also an input")
    assert copies.read_text() == before


@pytest.mark.parametrize(
    "content", ["[tool.gcor-cli]\nk = 3", "[tool.gcor_cli]\nk = 3", "[tool]\ngcor-cli.k = 3"]
)
def test_settings_under_the_name_of_the_package(gcor, write, content):
    write(content, "pyproject.toml")
    assert json.loads(gcor(BIKES, "-f", "json").out)["k"] == 3


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("[tool.gcor]\nk = 3\n[tool.gcor-cli]\nk = 4", "Keep one"),
        ("k = " + "[" * 5000 + "]" * 5000, "nested"),
    ],
    ids=["twice", "deep"],
)
def test_a_configuration_that_cannot_be_followed(gcor, write, content, phrase):
    write(content, "gcor.toml")
    assert gcor(BIKES).is_refusal(phrase)


@pytest.mark.parametrize(
    "command", [["matrix"], ["pairs"], ["pairs", "--by", "weather"], ["groups", "--drop"]]
)
def test_each_of_several_outputs_is_what_it_would_be_alone(gcor, command):
    gcor(*command, BIKES, "-o", "both.csv", "-o", "both.txt")
    for suffix in ("csv", "txt"):
        gcor(*command, BIKES, "-o", f"alone.{suffix}")
        assert Path(f"both.{suffix}").read_text() == Path(f"alone.{suffix}").read_text()


def test_a_batch_that_was_not_judged_speaks_in_flags(gcor, write):
    table = pl.DataFrame({"day": [1] * 50 + [2] * 50, "x": [0, 1] * 25 + [0] * 50, "y": [0, 1] * 50})
    arguments = "check", write(table.write_csv()), "--require", "x", "y", 0.5, "--batch", "day"
    for output_format in ("table", "json"):
        shown = gcor(*arguments, "-f", output_format).out
        assert "not judged" in shown and "`" not in shown
