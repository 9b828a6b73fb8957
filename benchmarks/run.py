"""`make bench`: prints the tables of docs/benchmarks.md. `make bench ARGS="core csv"` runs some suites."""

from math import isqrt

from benchmarks.harness import at_least, at_most, data, gcor, heading, label, main, peer, python, race, row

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
        "from gcor_cli.read import open_table; from gcor_cli.settings import Settings\n"
        "with open_table('{}', Settings()) as table: list(table.map(lambda column: None, table.selected))"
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
    main([core, csv, peers])
