"""What the nightly job costs. Tables are made in other processes, so that this one stays small."""

import os
import shutil
import subprocess

from benchmarks.harness import BUILD, data, gcor, heading, megabytes, once, python, row

FOLDER = BUILD / "nightly"
TABLES, WARM_NIGHTS = 30, 3
NIGHT = """
import polars as pl
table = pl.read_parquet({source!r})
for at in range({count}):
    table.sample(100_000, seed=100 * {night} + at).write_parquet(f"{folder}/t{{at}}.parquet")
"""
THOUSAND = """
import time, pathlib, numpy as np, polars as pl, gcor_cli
table, path, seconds = pl.read_parquet({source!r}), pathlib.Path({path!r}), []
for night in range(1, 1001):
    start = time.perf_counter()
    gcor_cli.watch(table.sample(2000, seed=night), path)
    seconds.append(time.perf_counter() - start)
    if night in (100, 1000):
        print(f"| {{night:,}} | {{np.median(seconds[-30:]):.2f}} | {{path.stat().st_size // 1000}} |")
"""
SODA = """
import pathlib, sys
from soda_core.contracts import verify_contract_locally
columns = "".join(f"  - name: c{at}\\n    checks:\\n      - missing:\\n" for at in range(20))
for path in map(pathlib.Path, sys.argv[1:]):
    source, contract = path.with_suffix(".source.yml"), path.with_suffix(".contract.yml")
    source.write_text(f"type: duckdb\\nname: local\\nconnection:\\n  database: {path}\\n")
    contract.write_text(f"dataset: local/main/{path.stem}\\ncolumns:\\n{columns}checks:\\n  - row_count:\\n")
    result = verify_contract_locally(data_source_file_path=str(source), contract_file_path=str(contract))
    assert result.number_of_checks == 21 and not result.has_errors, result.get_errors_str()
"""
GROUPS = """
import polars as pl
rows = pl.int_range(pl.len())
day = pl.from_epoch(rows * 365 // pl.len(), "d")
pl.read_parquet({source!r}).with_columns(day=day, shop=rows % 200).write_parquet({path!r})
"""


def _fresh_folder():
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)


def thirty_tables():
    """One `watch`, against a `check` and a `baseline --append` for each table."""
    _fresh_folder()
    (config := FOLDER / "gcor.toml").write_text(
        "".join(f'[tables.t{at}]\nsource = "t{at}.parquet"\n' for at in range(TABLES))
    )
    program, source = gcor()[0], str(data("mixed-300000x20.parquet"))
    for night in range(WARM_NIGHTS + 1):
        subprocess.run(
            python(NIGHT.format(source=source, count=TABLES, night=night, folder=FOLDER)), check=True
        )
        if night == WARM_NIGHTS:
            shutil.copytree(FOLDER / ".gcor", FOLDER / "apart")
        watching = once([program, "watch", "--config", config, "-q"])
    pairs = [(FOLDER / f"t{at}.parquet", FOLDER / "apart" / f"t{at}.json") for at in range(TABLES)]
    apart = sum(
        once([program, "check", table, "--baseline", file]).seconds
        + once([program, "baseline", table, "--append", "-o", file]).seconds
        for table, file in pairs
    )
    heading("Thirty tables of 100,000 × 20", "watch, s", "MB", "Sixty commands, s", "Ratio")
    row(watching.seconds, megabytes(watching), apart, watching.seconds / apart)
    if "SODA_PYTHON" in os.environ:
        os.environ["SODA_CORE_TELEMETRY_ENABLED"] = "false"
        soda = once([os.environ["SODA_PYTHON"], "-W", "ignore", "-c", SODA, *(table for table, _ in pairs)])
        heading("Soda Core's checks of gaps and row counts, in one process", "Seconds", "÷ watch")
        row(soda.seconds, soda.seconds / watching.seconds)


def a_thousand_nights():
    _fresh_folder()
    heading("A thousand nights of 2,000 × 20, in Python", "Night", "Seconds", "Baseline, kB")
    subprocess.run(
        python(THOUSAND.format(source=str(data("mixed-300000x20.parquet")), path=str(FOLDER / "b.json"))),
        check=True,
    )


def many_groups():
    _fresh_folder()
    subprocess.run(
        python(
            GROUPS.format(
                source=str(data("mixed-3000000x10.parquet")), path=str(path := FOLDER / "t.parquet")
            )
        ),
        check=True,
    )
    learning = once(
        gcor(
            "baseline",
            path,
            "--batch",
            "day:day",
            "--by",
            "shop",
            "--memory",
            "400M",
            output=FOLDER / "b.json",
        )
    )
    heading("Learning 365 batches of 200 groups, in 3,000,000 × 12, with --memory 400M", "Seconds", "MB")
    row(learning.seconds, megabytes(learning))
