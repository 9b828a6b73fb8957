"""`--memory` bounds what the process really holds."""

import json
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")

BUDGET = 400 * 10**6
# A child's peak starts from its parent's, so a small process stands between pytest and gcor.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run([sys.executable, "-m", "gcor_cli", *sys.argv[1:]], check=True)
print(1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def output_and_peak(*arguments):
    done = subprocess.run([sys.executable, "-c", LAUNCHER, *arguments], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    *output, peak = done.stdout.splitlines()
    return output, int(peak)


def test_the_peak_stays_within_the_budget(tmp_path):
    path, row = tmp_path / "long.parquet", pl.int_range(20_000_000)
    pl.select(x=row * 7919 % 1_000_003 / 7, y=row * 7919 % 500_009 / 3).write_parquet(path, compression="lz4")
    (tight, tight_peak), (roomy, roomy_peak) = (
        output_and_peak(path, "-k", "10", "--memory", size) for size in ("400M", "16G")
    )
    assert tight == roomy
    assert tight_peak <= BUDGET < roomy_peak


def small_columns(rows):
    return pl.select(x=pl.int_range(rows) % 7, y=pl.int_range(rows) % 14)


def long_text(rows=160_000):
    return small_columns(rows).with_columns(text=pl.int_range(rows).cast(pl.String).str.pad_start(2000, "x"))


def text_as_csv(path):
    long_text().write_csv(path)


def text_in_one_row_group(path):
    long_text().write_parquet(path, row_group_size=10**6)


def text_in_many_files(path):
    path.mkdir()
    for number, part in enumerate(long_text().iter_slices(4000)):
        part.write_parquet(path / f"{number}.parquet")


def embeddings(path, rows=150_000):
    lists = pa.ListArray.from_arrays(
        np.arange(rows + 1, dtype=np.int32) * 768, np.zeros(rows * 768, np.float32)
    )
    parquet.write_table(small_columns(rows).to_arrow().append_column("embedding", lists), path)


def a_new_key_on_each_line(path):
    path.write_text("".join(json.dumps({"x": n % 7, "y": n % 14, "z": {n: 1}}) + "\n" for n in range(6000)))


def deep_nesting(path):
    field = '{"z":' * 900 + "1" + "}" * 900
    path.write_text("".join(f'{{"x": {n % 7}, "y": {n % 14}, "z": {field}}}\n' for n in range(500)))


def many_integers(path, rows=4_000_000):
    large = {name: 10**8 + pl.int_range(rows) * 7919 % 100_000_007 for name in "abcd"}
    small_columns(rows).with_columns(**large).write_csv(path)


def many_columns(path, rows=20_000):
    header = ",".join(["x", "y", *(f"c{number}" for number in range(1998))])
    path.write_text(header + "".join(f"\n{n % 7},{n % 14}" + f",0.{n % 89:02}" * 1998 for n in range(rows)))


def many_rows(path):
    small_columns(60_000_000).cast(pl.Int8).write_parquet(path)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (text_as_csv, []),
        (text_in_one_row_group, []),
        (text_in_many_files, []),
        (embeddings, []),
        (a_new_key_on_each_line, []),
        (deep_nesting, []),
        (many_integers, []),
        (many_columns, ["--columns", "[xy]", "--columns", "c1??"]),
        (many_rows, ["--sample", "2000000"]),
    ],
)
def test_awkward_tables_stay_within_the_budget(tmp_path, make, options):
    make(path := tmp_path / "t")
    output, peak = output_and_peak(path, *options, "-k", "14", "--memory", "400M")
    shutil.rmtree(tmp_path)
    # y decides x.
    assert output[1].startswith(b"x,1.0,") and float(output[1].split(b",")[2]) > 0.95
    assert peak <= BUDGET


def test_many_categories_in_many_strata_stay_within_the_budget(tmp_path, random):
    rows = 300_000
    given = random.integers(1000, size=rows)
    # One crowded stratum sets the size of every table.
    given[:700] = 0
    pl.DataFrame(
        {"z": given, "x": random.normal(size=rows), "y": random.integers(900, size=rows).astype(str)}
    ).write_parquet(path := tmp_path / "t")
    output, peak = output_and_peak("pairs", path, "--given", "z", "--categorical", "y", "--memory", "400M")
    assert output[1].startswith(b"x,y,300000,")
    assert peak <= BUDGET


def test_a_lazy_frame_is_not_collected_whole(tmp_path):
    many_rows(path := tmp_path / "t")
    script = f"""
import gcor_cli, polars as pl
query = pl.scan_parquet({str(path)!r}).head(30_000_000).cast(pl.Float64)
print(gcor_cli.matrix(query, k=14, memory="400M", sample=1000).run.n)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
    rows, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", script], timeout=120).split())
    assert rows == 1000 and 1024 * kilobytes <= BUDGET
