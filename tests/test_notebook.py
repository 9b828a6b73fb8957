"""Results in Python: their `repr`, their HTML, their data frames and their files."""

import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, IRIS

import gcor_cli
from gcor_cli.present import FORMATS
from gcor_cli.rules import Redundant

HOSTILE = '"><img src=x onerror=alert(1)>'
# For each command, its call and its arguments on the command line.
COMMANDS = {
    "matrix": (lambda data: gcor_cli.matrix(data), []),
    "pairs": (lambda data: gcor_cli.pairs(data), []),
    "columns": (lambda data: gcor_cli.columns(data), []),
    "explain": (lambda data: gcor_cli.explain(data, "Species", "Petal.Width"), ["Species", "Petal.Width"]),
    "groups": (lambda data: gcor_cli.groups(data, min_score=0.5), ["--min", 0.5]),
    "check": (lambda data: gcor_cli.check(data, [Redundant(limit=0.5)]), ["--max-gcor", 0.5]),
    "baseline": (lambda data: gcor_cli.baseline(data), []),
    "diff": (lambda data: gcor_cli.diff(data, data), [IRIS]),
    "report": (lambda data: gcor_cli.report(data), []),
}


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append(text)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_result_shows_itself_and_prints_nothing(command, capfd):
    table = pl.read_csv(IRIS).rename({"Petal.Length": HOSTILE})
    result = COMMANDS[command][0](table.with_columns(pl.col("Species").replace("setosa", HOSTILE)))
    # A verdict that failed goes on to its findings.
    head, _, findings = repr(result).partition("150 rows")
    assert len(head) < 111 and (len(findings) < 200 if command == "check" else findings == ">")
    assert "img" not in Parsed(result._repr_html_()).tags
    frame = result.to_polars()
    assert frame.width and list(result.to_pandas().columns) == frame.columns
    assert len(result.to_pandas()) == frame.height
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("command", COMMANDS)
def test_save_has_the_formats_and_the_bytes_of_the_command(command, gcor):
    call, arguments = COMMANDS[command]
    result = call(str(IRIS))
    formats = FORMATS[type(result).__name__]
    offered = gcor(command, IRIS, *arguments, "--format", "none").err
    assert set(re.findall(r"'(\w+)'", offered)) == {"none", *formats}
    name = "csv" if "csv" in formats else formats[0]
    result.save(f"saved.{name}")
    assert Path(f"saved.{name}").read_text("utf-8") == gcor(command, IRIS, *arguments, "--format", name).out


def test_save_refuses_what_it_cannot_write(tmp_path):
    groups, kept = gcor_cli.groups(IRIS), tmp_path / "groups.png"
    kept.write_text("old")
    with pytest.raises(gcor_cli.GcorError, match=r"one of \.txt \.csv \.json \.md"):
        groups.save(kept)
    with pytest.raises(gcor_cli.GcorError, match="Cannot write"):
        groups.save(tmp_path / "absent" / "groups.csv")
    assert kept.read_text() == "old"
    groups.save(kept, format="json")
    assert kept.read_text().startswith("{")


def test_a_matrix_keeps_its_directions_in_pandas_and_html():
    matrix = gcor_cli.matrix(BIKES, measure="pred", columns=["weather", "rain_mm"])
    there, back = matrix["weather", "rain_mm"], matrix["rain_mm", "weather"]
    assert matrix.to_pandas().loc["weather", "rain_mm"] == there != back
    texts = Parsed(matrix._repr_html_()).texts
    assert texts[3:9] == ["weather", "1.00", f"{there:.2f}", "rain_mm", f"{back:.2f}", "1.00"]


def test_long_results_are_cut_and_say_so():
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(50, 30)))
    for result, extent in ((gcor_cli.matrix(table), "30 columns"), (gcor_cli.pairs(table), "435 records")):
        shown = Parsed(result._repr_html_())
        assert shown.tags.count("tr") == 21 and f"first 20 of {extent}" in "".join(shown.texts)


@pytest.mark.parametrize("by", [None, "weather"])
def test_notes_name_parameters_and_not_flags(by):
    shown = gcor_cli.pairs(BIKES, by=by)._repr_html_()
    assert "`categorical` keeps it" in shown and "--categorical" not in shown


def test_the_guesses_of_groups_name_parameters_too(write):
    rows = [f"{'ab'[row % 2]},{row % 11 + 1:02}/{row % 7 + 1:02}/2024" for row in range(80)]
    guesses = gcor_cli.columns(write("\n".join(["shop,day", *rows])), by="shop").to_polars()["guesses"]
    assert "`date_format" in guesses[0][0]
