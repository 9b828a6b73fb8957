"""`make bench`: prints the tables of docs/benchmarks.md. `make bench ARGS="core csv"` runs some suites."""

import subprocess
import sys
import tempfile
from math import isqrt
from pathlib import Path
from typing import get_args

from benchmarks.harness import (
    BUILD,
    at_least,
    at_most,
    data,
    gcor,
    heading,
    label,
    main,
    once,
    peer,
    python,
    race,
    row,
)
from gcor_cli.core.options import Measure

LARGE = "mixed-1000000x50.parquet"
# For each table: the most time as a share of pandas', and the most memory in MB.
CORE = {
    "mixed-10000x20.parquet": (0.5, 150),
    "mixed-200000x40.parquet": (0.9, 400),
    LARGE: (0.5, 800),
    "mixed-2000x1000.parquet": (0.5, 500),
    "mixed-10000000x12.parquet": (0.9, 1500),
}


def pearson(path, options=""):
    reader = "read_csv" if path.suffix == ".csv" else "read_parquet"
    return peer(f"import pandas; pandas.{reader}('{path}', {options}).corr(numeric_only=True)")


def core():
    heading("The default matrix", "Table", "gcor, s", "Bare read, s", "pandas, s", "gcor ÷ pandas", "Peak MB")
    for name, (share, megabytes) in CORE.items():
        path = data(name)
        ours, read, theirs = race(
            gcor(path), python(f"import polars; polars.read_parquet('{path}')"), pearson(path)
        )
        ratio = at_most(ours.seconds / theirs.seconds, share)
        row(
            label(name),
            ours.seconds,
            read.seconds,
            theirs.seconds,
            ratio,
            at_most(ours.megabytes, megabytes, ",.0f"),
        )
    [help_time] = race([gcor()[0], "--help"])
    print(f"\n`gcor --help`, seconds: {at_most(help_time.seconds, 0.1, '.3f')}.")


def csv():
    heading("CSV", "Table", "gcor, s", "pandas, s", "gcor ÷ pandas", "Reading ÷ polars.read_csv", "Peak MB")
    reading = (
        "from gcor_cli.read import open_table; from gcor_cli.core.options import Reading, Resources\n"
        "with open_table('{}', Reading(), Resources()) as table:\n"
        "    list(table.map(lambda column: None, table.selected))"
    )
    messy_pandas, messy_polars = (
        "sep=';', decimal=',', skiprows=2",
        "separator=';', decimal_comma=True, skip_lines=2",
    )
    for name, pandas_options, polars_options in (
        ("mixed-1000000x50.csv", "", ""),
        ("messy-1000000x50.csv", messy_pandas, f"{messy_polars}, null_values='NA'"),
    ):
        path = data(name)
        bare = python(f"import polars; polars.read_csv('{path}', {polars_options})")
        ours, theirs, typed, read = race(
            gcor(path), pearson(path, pandas_options), python(reading.format(path)), bare
        )
        ratios = [ours.seconds / theirs.seconds, typed.seconds / read.seconds]
        shown = ratios if pandas_options else [at_most(ratios[0], 0.6), at_most(ratios[1], 1.5)]
        row(label(name), ours.seconds, theirs.seconds, *shown, f"{ours.megabytes:,.0f}")


def against_the_matrix(title, cases):
    """`cases` maps the arguments of each command to its target, or to None."""
    heading(title, "Command", "1,000,000 × 50, s", "÷ matrix", "10,000 × 20, s")
    large, small = (
        race(gcor(path), *(gcor(*_arguments(case, path), output="out") for case in cases))
        for path in (data(LARGE), data("mixed-10000x20.parquet"))
    )
    row("`matrix`", large[0].seconds, "", small[0].seconds)
    for (case, target), on_large, on_small in zip(cases.items(), large[1:], small[1:], strict=True):
        ratio = on_large.seconds / large[0].seconds
        row(f"`{case}`", on_large.seconds, at_most(ratio, target) if target else ratio, on_small.seconds)


def _arguments(case, path):
    command, *rest = case.split()
    if "BASELINE" in rest:
        once(gcor("baseline", path, output=f"{path.stem}.json"))
    rest = [BUILD / f"{path.stem}.json" if word == "BASELINE" else word for word in rest]
    return [command, path, *rest]


def commands():
    cases = {
        "pairs": 1.5,
        "pairs -k scan": 3,
        "pairs --target c0": None,
        "matrix --order cluster": None,
        "columns": None,
        "explain c0 c4": None,
        "groups": None,
        "baseline": None,
        "diff BASELINE": None,
        "check --max-gcor 0.95": 1.5,
        "check --target c0": 1.5,
        "check --baseline BASELINE": 1.5,
        "check --max-gcor 0.95 --target c0 --baseline BASELINE": 1.5,
    }
    against_the_matrix("Every command", cases)


def measures():
    cases = {f"matrix -m {name}": 3 if name == "spearman" else 2 for name in get_args(Measure)[1:]}
    against_the_matrix(
        "Other measures and missing modes",
        cases | {f"matrix --missing {mode}": 2 for mode in ("pairwise", "casewise")},
    )


def shapes():
    heading("Other shapes", "Table", "gcor, s", "Bare read, s", "Peak MB")
    for name in [
        *(f"{shape}-1000000x50.parquet" for shape in ("text", "dates", "sorted", "zeros", "gaps")),
        "mixed-1000000x50.files",
    ]:
        path = data(name)
        ours, read = race(gcor(path), python(f"import polars; polars.read_parquet('{path}')"))
        row(label(name) + ", 300 files" * path.is_dir(), ours.seconds, read.seconds, f"{ours.megabytes:,.0f}")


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
            "    print(f'{min(timeit.repeat(call, number=1, repeat=2)):.3f}')"
        )
        row(label(name), *subprocess.check_output(python(code), text=True).split())


def report():
    heading("The report", "Table", "report, s", "÷ pairs", "MB", "Opens and answers a click, s")
    for name, most_ratio, most_megabytes in ((LARGE, 2, 5), ("mixed-2000x1000.parquet", None, 20)):
        path, page = data(name), BUILD / "report.html"
        ours, pairs = race(gcor("report", path, output=page.name), gcor("pairs", path))
        seconds = float(subprocess.check_output([sys.executable, "-m", "benchmarks.browser", page]))
        ratio, size = ours.seconds / pairs.seconds, page.stat().st_size / 1e6
        row(
            label(name),
            ours.seconds,
            at_most(ratio, most_ratio) if most_ratio else ratio,
            at_most(size, most_megabytes, ".1f"),
            at_most(seconds, 3),
        )


def first_run():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([Path(folder, "bin", "pip"), "install", "--quiet", BUILD.parent], check=True)
        command = [Path(folder, "bin", "gcor"), *gcor(data(LARGE))[1:]]
        first, [later] = once(command), race(command)
    print(f"\nFirst run after installing, extra seconds: {at_most(first.seconds - later.seconds, 1)}.")


def peers():
    heading("Tools of the same kind", "Table", "Tool", "Its time, s", "gcor, s", "Times faster")
    calls = {
        "gcor": "import gcor; gcor.gcor(table, k={k})",
        "dython": "from dython.nominal import associations; associations(table, compute_only=True)",
        "phik": "import phik; table.phik_matrix(interval_cols=list(table.select_dtypes('number')))",
    }
    for name, targets in (
        ("mixed-10000x20.parquet", dict.fromkeys(calls)),
        ("mixed-200000x40.parquet", {"gcor": 60, "dython": 10, "phik": 10}),
        (LARGE, {"dython": 15, "phik": 60}),
    ):
        path, k = data(name), isqrt(int(name.split("-")[1].split("x")[0]) // 50)
        load = f"import pandas; table = pandas.read_parquet('{path}'); "
        ours, *others = race(gcor(path), *(peer(load + calls[tool].format(k=k)) for tool in targets))
        for (tool, target), theirs in zip(targets.items(), others, strict=True):
            factor = theirs.seconds / ours.seconds
            shown = at_least(factor, target) if target else f"{factor:.0f}"
            row(label(name), "PyPI's gcor" if tool == "gcor" else tool, theirs.seconds, ours.seconds, shown)


if __name__ == "__main__":
    main([core, csv, commands, measures, shapes, api, report, first_run, peers])
