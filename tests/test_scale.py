"""Tables that do not fit the budget give exactly the results of those that do."""

import gzip
import resource
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, assert_same_output
from hypothesis import given
from hypothesis import strategies as st

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Resources
from gcor_cli.execute import budget
from gcor_cli.execute.budget import Budget
from gcor_cli.execute.store import Spilled, Store

TINY = Budget(workers=2, working=30_000, kept=6_000)


@pytest.fixture
def squeeze(monkeypatch):
    """From the call on, no column fits: each is read in pieces, sorted in a file, and spilled."""

    def apply():
        monkeypatch.setattr(Budget, "of", lambda settings: TINY)
        monkeypatch.setattr(Budget, "piece_rows", 1100)
        monkeypatch.setattr("gcor_cli.engine.count.tiles.SPAN_ROWS", 1700)

    return apply


@pytest.mark.parametrize("path", [BIKES, BIKES.with_suffix(".parquet")])
@pytest.mark.parametrize(
    "command",
    [
        ["matrix", "--engine", "dense"],
        ["matrix", "--missing", "casewise", "--categorical", "revenue"],
        ["pairs", "-k", "scan", "--missing", "pairwise", "--where", "hour > 3", "--sample", 4000],
        ["columns"],
        ["baseline"],
        ["check", "--target", "wind_ms", "--max-pred", 0.1],
    ],
)
def test_a_tiny_budget_changes_nothing(gcor, squeeze, path, command):
    roomy = gcor(command[0], path, *command[1:], "-f", "json")
    squeeze()
    assert_same_output(gcor(command[0], path, *command[1:], "-f", "json"), roomy)


def test_types_still_come_from_the_whole_column(gcor, write, squeeze):
    rows = [
        f"1.{100 + i % 900};{1 + i % 12}/{1 + i % 11}/2024;{1000 + i % 70};{['NA', 'EU'][i % 2]};w{i // 2}"
        for i in range(5000)
    ]
    text = "\n".join(
        ["Title", "", "a;b;c;d;e", *rows[:2000], "", *rows[2000:], "0,5;1/31/2024;007;;w", "Source: us"]
    )
    path = write(gzip.compress(text.encode()), "t.csv.gz")
    roomy = [gcor(command, path, "-f", "json") for command in ("columns", "matrix")]
    squeeze()
    for command, expected in zip(("columns", "matrix"), roomy, strict=True):
        assert_same_output(gcor(command, path, "-f", "json"), expected)
    assert all(guess in roomy[0].out for guess in ("decimal comma", "month first", "leading zeros"))


def test_a_condition_on_whole_columns_is_never_applied_to_pieces(gcor, squeeze):
    arguments = [BIKES, "--where", "temperature_c > AVG(temperature_c) OVER ()", "-f", "json"]
    temperatures = pl.read_csv(BIKES)["temperature_c"]
    assert f'"n": {(temperatures > temperatures.mean()).sum()},' in gcor(*arguments).out
    squeeze()
    assert gcor(*arguments).is_refusal("--memory")


def test_spearman_says_when_it_does_not_fit(gcor, squeeze):
    squeeze()
    assert gcor(BIKES, "-m", "spearman").is_refusal("--memory")


@given(
    st.lists(
        st.lists(st.integers(-3, 3) | st.integers(-(2**62), 2**62), max_size=400), min_size=1, max_size=5
    )
)
def test_sorting_in_a_file(pieces):
    expected = np.sort(np.array(sum(pieces, []), np.int64))  # noqa: RUF017
    store = Store(Budget(1, working=1000, kept=0))
    ordered = store.sort((np.array(piece, np.int64) for piece in pieces), 2000, np.dtype(np.int64))
    assert isinstance(ordered, Spilled) and np.array_equal(ordered[:], expected)
    for side in ("left", "right"):
        assert np.array_equal(
            ordered.searchsorted(expected[::7], side), expected.searchsorted(expected[::7], side)
        )


@pytest.mark.parametrize("name", ["memory.max", "memory.high", "memory/memory.limit_in_bytes"])
def test_the_default_budget_respects_a_container(monkeypatch, tmp_path, write, name):
    monkeypatch.setattr(budget, "CGROUPS", tmp_path)
    write("max\n", name)
    assert budget.available() > 500 * 10**6
    write("500000000\n", name)
    assert Budget.of(Resources()) == Budget.of(Resources(memory="400M"))


def test_the_threads_respect_a_container(monkeypatch, tmp_path, write):
    monkeypatch.setattr(budget, "CGROUPS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    write("max 100000\n", "cpu.max")
    write("-1\n", "cpu/cpu.cfs_quota_us")
    write("100000\n", "cpu/cpu.cfs_period_us")
    assert budget.cores() == 64
    write("800000\n", "cpu/cpu.cfs_quota_us")
    assert budget.cores() == 8
    write("250000 100000\n", "cpu.max")
    assert Budget.of(Resources(memory="16G")).workers == 3


def test_a_refusal_names_a_budget_that_is_enough():
    with pytest.raises(GcorError, match=r"The job needs about 1\.5G of memory, and the budget is 400M"):
        Budget.of(Resources(memory="400M")).require(1_234_000_000, "The job")
    Budget.of(Resources(memory="1.5G")).require(1_234_000_000, "The job")


@pytest.mark.parametrize("size", ["2", "lots", "100M"])
def test_a_bad_budget(gcor, size):
    assert gcor(BIKES, "--memory", size).is_refusal("--memory", "400M")


@pytest.mark.parametrize("source", ["pipe", "csv", "parquet"])
def test_a_full_disk(tmp_path, source):
    table = pl.DataFrame({name: np.arange(3_000_000) * 7919 % 10007 for name in "abcdefgh"})
    path, output, scratch = tmp_path / "t", tmp_path / "out.csv", tmp_path / "scratch"
    table.write_parquet(path) if source == "parquet" else table.head(400_000).write_csv(path)
    output.write_text("old")
    scratch.mkdir()
    with path.open() as stdin:
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "gcor_cli",
                "-" if source == "pipe" else path,
                "-k",
                "300",
                "--memory",
                "400M",
                "-o",
                output,
            ],
            stdin=stdin,
            capture_output=True,
            env={"TMPDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
        )
    assert done.returncode == 2 and b"TMPDIR" in done.stderr and done.stderr.count(b"\n") == 1
    assert output.read_text() == "old" and list(scratch.iterdir()) == []
