"""`make bench`: prints the tables of docs/benchmarks.md.

`make bench ARGS="core csv"` runs some suites. The slow ones at the end of this file run only when named.
"""

import subprocess
import sys
import tempfile
from math import isqrt
from pathlib import Path

from benchmarks import nightly
from benchmarks.harness import (
    BUILD,
    PATIENCE_SECONDS,
    data,
    gcor,
    heading,
    label,
    main,
    megabytes,
    once,
    peer,
    python,
    race,
    row,
)

LARGE = "mixed-1000000x50.parquet"
SMALL = "mixed-10000x20.parquet"
SEEDED = (SMALL, "mixed-200000x40.parquet", LARGE, "mixed-2000x1000.parquet", "mixed-10000000x12.parquet")
# The first four have over 300,000 rows.
REAL = (
    "nycflights13_flights",
    "openintro_military",
    "mosaicData_Birthdays",
    "stevedata_wvs_justifbribe",
    "AER_Fertility",
    "dslabs_movielens",
    "ggplot2movies_movies",
)
MESSY = "sep=';', decimal=',', skiprows=2"


def pearson(path):
    reader = "read_csv" if path.suffix == ".csv" else "read_parquet"
    return peer(
        f"import pandas; pandas.{reader}('{path}', {MESSY * ('messy' in path.name)}).corr(numeric_only=True)"
    )


def against_pandas(title, names):
    heading(title, "Table", "gcor, s", "pandas, s", "gcor ÷ pandas", "Peak MB")
    for name in names:
        # pandas' time swings twofold, so one run of it would not do.
        ours, theirs = race(gcor(data(name)), pearson(data(name)), patience=3 * PATIENCE_SECONDS)
        row(label(name), ours.seconds, theirs.seconds, ours.seconds / theirs.seconds, megabytes(ours))


def core():
    against_pandas("Seeded tables in Parquet", SEEDED)
    [help_time] = race([gcor()[0], "--help"])
    print(f"\n`gcor --help` takes {help_time.seconds:.3f} s.")


def real():
    against_pandas("Real tables in Parquet", [f"real-{name}.parquet" for name in REAL])


def csv():
    against_pandas(
        "CSV", [*(f"real-{name}.csv" for name in REAL[:4]), "mixed-1000000x50.csv", "messy-1000000x50.csv"]
    )


def against_the_first(title, names, cases):
    heading(
        title,
        "Command",
        f"{label(names[0])}, s",
        f"÷ `{cases[0]}`",
        "Peak MB",
        *(f"{label(name)}, s" for name in names[1:]),
    )
    large, *others = (
        race(*(gcor(*_arguments(case, data(name)), output=case.split()[0]) for case in cases))
        for name in names
    )
    for case, own, *rest in zip(cases, large, *others, strict=True):
        row(
            f"`{case}`",
            own.seconds,
            own.seconds / large[0].seconds,
            megabytes(own),
            *(other.seconds for other in rest),
        )


def _arguments(case, path):
    command, *rest = case.split()
    if "BASELINE" in rest:
        once(gcor("baseline", path, "--replace", output=f"{path.stem}.json"))
    rest += ["--replace"] * (command == "baseline")
    return [command, path, *(BUILD / f"{path.stem}.json" if word == "BASELINE" else word for word in rest)]


def commands():
    cases = [
        "matrix",
        "matrix -f table",
        "pairs",
        "pairs -k scan",
        "pairs --target c0",
        "columns",
        "explain c0 c4",
        "groups",
        "structure",
        "report",
        "baseline",
        "diff BASELINE",
        "check --max-gcor 0.95",
        "check --target c0",
        "check --baseline BASELINE",
    ]
    against_the_first("Every command", [LARGE, SMALL], cases)


def measures():
    cases = [
        f"matrix -m {name}" for name in ("pred", "explained", "rho", "uncertainty", "pearson", "spearman")
    ]
    against_the_first(
        "Other measures and missing modes",
        [LARGE],
        ["matrix", *cases, *(f"matrix --missing {mode}" for mode in ("pairwise", "casewise"))],
    )


def beyond():
    more = ["--count count", "--weight weight", "--by group", "--given c0", "--direct"]
    cases = ["pairs", *(f"pairs {flags}" for flags in more), "select --target c0 --top 10"]
    against_the_first("Beyond pairs", ["survey-1000000x50.parquet"], cases)


def in_time():
    cases = ["pairs --time none --unit none", "pairs", "pairs --lags 12 --target c0"]
    for shape in ("dated", "drifting"):
        against_the_first("With a time column", [f"{shape}-1000000x50.parquet"], cases)


def wide():
    against_the_first(
        "Wide tables", ["mixed-1000x5000.parquet", "real-ISLR_NCI60.parquet"], ["matrix", "pairs --top 100"]
    )


def wide_structure():
    against_the_first("Structure in a wide table", ["mixed-10000x1000.parquet"], ["matrix", "structure"])


def budget():
    heading("With --memory 400M", "Table", "Command", "Seconds", "Peak MB")
    for name, given in ((f"real-{REAL[0]}.parquet", "dep_time"), (LARGE, "c0")):
        for case in (f"pairs --given {given}", "pairs --direct", "report", "structure"):
            output = "report.html" if case == "report" else "out.csv"
            timing = once(gcor(*_arguments(case, data(name)), "--memory", "400M", output=output))
            row(label(name), f"`{case}`", timing.seconds, megabytes(timing))


def growth():
    names = "drifting-100000x12.parquet", "drifting-1000000x12.parquet"
    heading("Ten times the rows", "Command", *(f"{label(name)}, s" for name in names), "Ratio")
    for case in (
        "matrix",
        "pairs",
        "pairs --lags 3",
        "pairs --given time",
        "structure",
        "baseline",
        "check --baseline BASELINE",
    ):
        short, long = race(*(gcor(*_arguments(case, data(name)), output=case.split()[0]) for name in names))
        row(f"`{case}`", short.seconds, long.seconds, long.seconds / short.seconds)


def learning():
    cases = ["matrix", "baseline --batch time_hour:day", "check --baseline BASELINE"]
    against_the_first("Learning a year of daily batches", [f"real-{REAL[0]}.parquet"], cases)


def many_files():
    heading("10,000 files of 20 rows", "As CSV, s", "As Parquet, s", "CSV ÷ Parquet")
    text, binary = race(*(gcor(data(f"mixed-200000x10.{kind}")) for kind in ("csvs", "parquets")))
    row(text.seconds, binary.seconds, text.seconds / binary.seconds)


def shapes():
    heading("Other shapes", "Table", "gcor, s", "Bare read, s", "Peak MB")
    for name in [
        *(f"{shape}-1000000x50.parquet" for shape in ("text", "dates", "sorted", "zeros", "gaps")),
        "mixed-1000000x50.files",
    ]:
        path = data(name)
        ours, read = race(gcor(path), python(f"import polars; polars.read_parquet('{path}')"))
        row(label(name) + ", 300 files" * path.is_dir(), ours.seconds, read.seconds, megabytes(ours))


def api():
    heading(
        "The Python API on a table in memory",
        "Table",
        "polars, s",
        "pandas, s",
        "Arrow, s",
        "pandas' Pearson, s",
    )
    for name in ("mixed-10000x20.parquet", LARGE):
        code = (
            "import gcor_cli, polars, timeit\n"
            f"table = polars.read_parquet('{data(name)}'); frame = table.to_pandas()\n"
            "calls = [lambda t=t: gcor_cli.matrix(t) for t in (table, frame, table.to_arrow())]\n"
            "for call in [*calls, lambda: frame.corr(numeric_only=True)]:\n"
            "    print(f'{min(timeit.repeat(call, number=1, repeat=5)):.3f}')"
        )
        row(label(name), *subprocess.check_output(python(code), text=True).split())


def report():
    heading("The report", "Table", "report, s", "÷ pairs", "MB", "Opens and answers a click, s")
    for name in (LARGE, "mixed-2000x1000.parquet"):
        path, page = data(name), BUILD / "report.html"
        ours, pairs = race(gcor("report", path, output=page.name), gcor("pairs", path))
        seconds = float(subprocess.check_output([sys.executable, "-m", "benchmarks.browser", page]))
        row(label(name), ours.seconds, ours.seconds / pairs.seconds, page.stat().st_size / 1e6, seconds)


def first_run():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([Path(folder, "bin", "pip"), "install", "--quiet", BUILD.parent], check=True)
        command = [Path(folder, "bin", "gcor"), *gcor(data(LARGE))[1:]]
        first, [later] = once(command), race(command)
    print(f"\nFirst run after installing, extra seconds: {first.seconds - later.seconds:.2f}.")


def peers():
    heading("Tools of the same kind", "Table", "Tool", "Its time, s", "gcor, s", "Times faster")
    calls = {
        "gcor": "import gcor; gcor.gcor(table, k={k})",
        "dython": "from dython.nominal import associations; associations(table, compute_only=True)",
        "ppscore": "import ppscore; ppscore.matrix(table)",
        "phik": "import phik; table.phik_matrix(interval_cols=list(table.select_dtypes('number')))",
    }
    for name, tools in (
        (SMALL, calls),
        ("mixed-200000x40.parquet", ["gcor", "dython", "phik"]),
        (LARGE, ["dython", "phik"]),
    ):
        path, k = data(name), isqrt(int(name.split("-")[1].split("x")[0]) // 50)
        load = f"import pandas; table = pandas.read_parquet('{path}'); "
        ours, *others = race(gcor(path), *(peer(load + calls[tool].format(k=k)) for tool in tools))
        for tool, theirs in zip(tools, others, strict=True):
            shown = "PyPI's gcor" if tool == "gcor" else tool
            row(label(name), shown, theirs.seconds, ours.seconds, f"{theirs.seconds / ours.seconds:.0f}")


def scores_of_peers():
    subprocess.run([*peer("")[:3], "-m", "benchmarks.comparison", gcor()[0]], check=True)


if __name__ == "__main__":
    main(
        [
            real,
            core,
            csv,
            commands,
            measures,
            beyond,
            in_time,
            wide,
            wide_structure,
            budget,
            growth,
            learning,
            many_files,
            shapes,
            api,
            report,
        ],
        slow=[
            nightly.thirty_tables,
            nightly.a_thousand_nights,
            nightly.many_groups,
            first_run,
            peers,
            scores_of_peers,
        ],
    )
