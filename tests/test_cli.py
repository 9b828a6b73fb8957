import csv
import json
import os
from pathlib import Path

import polars as pl
import pytest
from conftest import BIKES, IRIS

NASTY = ["=cmd()", "[bold]x[/]", "\x1b[31mred", "<b>|*a*", "column", "a\nb", "-1"]


@pytest.fixture
def nasty(tmp_path):
    pl.DataFrame({name: [1, 2, 3, 4] for name in NASTY}).write_parquet(tmp_path / "nasty.parquet")
    return tmp_path / "nasty.parquet"


def test_matrix_is_implied(gcor):
    assert gcor("-k", 3, IRIS) == gcor("matrix", IRIS, "-k", 3)


def test_matrix_json(gcor):
    document = json.loads(gcor(BIKES, "-f", "json").out)
    assert (document["schema"], document["n"], document["k"]) == (1, 5000, 10)
    assert (document["measure"], document["estimator"], document["missing"]) == ("gcor", "auto", "keep")
    assert document["skipped"] == [{"name": "record", "reason": "identifier"}]
    assert document["matrix"] == [list(row[1:]) for row in pl.read_csv(gcor(BIKES).out.encode()).rows()]
    assert (len(document["top_pairs"]), document["thin"]) == (
        20,
        [["weather", "wind_ms"], ["wind_ms", "rain_mm"]],
    )


def test_pairs_in_csv_and_json_are_complete_and_agree(gcor):
    rows = list(csv.DictReader(gcor("pairs", BIKES).out.splitlines()))
    records = json.loads(gcor("pairs", BIKES, "-f", "json").out)["pairs"]
    assert len(rows) == 45 and list(rows[0]) == list(records[0])
    assert [float(row["gcor"]) for row in rows] == [record["gcor"] for record in records]
    assert [row["flags"] for row in rows] == [";".join(record["flags"]) for record in records]


def test_undefined_is_empty_or_null(gcor, write):
    path = write("x,y\n1,\n2,\n,1\n,2\n")
    assert gcor(path, "--missing", "pairwise").out == "column,x,y\nx,1.0,\ny,,1.0\n"
    assert json.loads(gcor(path, "--missing", "pairwise", "-f", "json").out)["matrix"] == [
        [1, None],
        [None, 1],
    ]


@pytest.mark.parametrize("output_format", ["csv", "json", "markdown", "table"])
def test_no_pair_to_list(gcor, write, output_format):
    outcome = gcor("pairs", write("x,y\n1,5\n2,5\n"), "-f", output_format)
    assert outcome.code == 0
    assert "constant" in (outcome.out + outcome.err).lower()


@pytest.mark.parametrize(
    ("name", "start"), [("a.csv", "column,"), ("a.JSON", "{"), ("a.md", "| gCor"), ("a.txt", "gCor")]
)
def test_the_extension_picks_the_format_and_nothing_is_printed(gcor, name, start):
    outcome = gcor(IRIS, "-o", name)
    assert (outcome.code, outcome.out, outcome.err) == (0, "", "")
    assert Path(name).read_text().startswith(start) and os.listdir() == [name]  # noqa: PTH208


def test_notes_go_to_stderr_unless_quiet(gcor):
    assert "'record'" in gcor(BIKES).err
    assert gcor(BIKES, "-q").err == ""


def test_a_failed_write_leaves_the_old_file(gcor, write, monkeypatch, tmp_path):
    def full_disk(*_):
        yield b"half"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("gcor_cli.cli.job.render", full_disk)
    old = write("old", "out.csv")
    assert gcor(IRIS, "-o", old).is_refusal("No space left")
    assert old.read_text() == "old" and list(tmp_path.iterdir()) == [old]


def test_output_keeps_the_mode_and_follows_a_link(gcor, write, tmp_path):
    target = write("old", "real.csv")
    target.chmod(0o600)
    (tmp_path / "link.csv").symlink_to(target)
    gcor(IRIS, "-o", "link.csv")
    assert target.read_text().startswith("column,") and target.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("source", ["data/in.csv", "data", "data/*.csv"])
def test_an_input_is_never_overwritten(gcor, write, source):
    path = write(IRIS.read_bytes(), "data/in.csv")
    assert gcor(source, "-o", path).is_refusal("also an input")
    assert path.read_bytes() == IRIS.read_bytes()


def test_names_stay_text(gcor, nasty):
    assert json.loads(gcor(nasty, "-f", "json").out)["columns"] == NASTY
    header = next(csv.reader(gcor(nasty).out.splitlines()))
    assert header == ["column", "'=cmd()", "[bold]x[/]", "\\x1b[31mred", "<b>|*a*", "column", "a\\nb", "-1"]
    for command in ("matrix", "pairs", "columns"):
        assert "\n=" not in gcor(command, nasty).out
        assert r"\<b\>\|\*a\*" in gcor(command, nasty, "-f", "markdown").out
        table = gcor(command, nasty, "-f", "table").out
        assert "[bold]x[/]" in table and "\x1b" not in table


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        ("", "is empty"),
        ("\n\n", "no rows"),
        ("a,b\n", "no rows"),
        ("a\n1\n2\n", "only one column"),
        ("a,b\n1,\n2,\n", "'b' is skipped as empty"),
        (b"PAR1\x15 and nothing more", "as Parquet"),
        (b"\x1f\x8b\x08 not gzip", "Cannot read"),
        (bytes(range(256)), "--encoding"),
    ],
)
def test_unusable_files(gcor, write, content, phrase):
    assert gcor(write(content)).is_refusal("table.csv", phrase)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["nowhere.csv"], "no such file"),
        (["piars", IRIS], "gcor pairs"),
        (["-k", "3", "pairs", IRIS], "before the options"),
        (["explain", IRIS, "Species"], "two columns"),
        ([IRIS, "--nope"], "--nope"),
        ([IRIS, "-k", "1"], "-k"),
        ([IRIS, "-k", "99999"], "10,000"),
        ([IRIS, "--columns", "species"], "Did you mean 'Species'"),
        ([IRIS, "--columns", "Species,Petal.Width"], "Repeat --columns"),
        ([IRIS, "--exclude", "*"], "two usable columns"),
        ([IRIS, "--numeric", "Species"], "holds no number"),
        ([IRIS, "--numeric", "P*", "--categorical", "*Width"], "both"),
        ([IRIS, "-o", "no/where.csv"], "does not exist"),
        ([IRIS, "-o", "out.xyz"], "--format"),
        ([IRIS, "--encoding", "klingon"], "klingon"),
        ([IRIS, "--separator", "::"], "--separator"),
        ([IRIS, "--sheet", "1"], "workbooks"),
        (["pairs", IRIS, "--min", "nan"], "--min"),
        (["pairs", IRIS, "--top", "0"], "--top"),
        (["pairs", BIKES, "--target", "record"], "identifier"),
        (["pairs", BIKES, "--target", "hire"], "'hires'"),
    ],
)
def test_bad_arguments(gcor, arguments, phrase):
    assert gcor(*arguments).is_refusal(phrase)


def test_an_internal_error_is_exit_2_with_a_traceback_only_on_request(gcor, monkeypatch):
    monkeypatch.setattr("gcor_cli.api.make_matrix", lambda *_: 1 / 0)
    outcome = gcor(IRIS)
    assert outcome.code == 2 and "Internal error" in outcome.err and "Traceback" not in outcome.err
    assert "Traceback" in gcor(IRIS, "--debug").err
