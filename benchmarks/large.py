"""`make bench-large`: prints the table of docs/benchmarks.md. It needs 15 GB of disk."""

from benchmarks.cluster import cluster
from benchmarks.harness import BUILD, data, gcor, heading, main, once, race, row


def size_and_time(timing):
    return f"{timing.megabytes:,.0f} MB in {timing.seconds:.1f} s"


def same_scores():
    return (
        "the same scores"
        if (BUILD / "out.csv").read_bytes() == (BUILD / "other.csv").read_bytes()
        else "**different scores**"
    )


def budget():
    path = data("mixed-50000000x20.parquet")
    limited, free = race(gcor(path, "--memory", "2G"), gcor(path, output="other.csv"))
    ratio = f"{limited.seconds / free.seconds:.2f}"
    row(
        "50,000,000 × 20 Parquet, `--memory 2G`",
        f"{size_and_time(limited)}; {ratio} times the time with no budget; {same_scores()}",
    )


def csv():
    limited = once(gcor(data("mixed-7200000x50.csv"), "--memory", "1G"))
    once(gcor(data("mixed-7200000x50.parquet"), output="other.csv"))
    row("A 5 GB CSV, `--memory 1G`", f"{size_and_time(limited)}; {same_scores()} as from Parquet")


def rows():
    short, long = race(gcor(data("mixed-1000000x50.parquet")), gcor(data("mixed-10000000x50.parquet")))
    row(
        "10,000,000 × 50 against 1,000,000 × 50",
        f"{long.seconds / short.seconds:.1f} times the time: {long.seconds:.1f} s",
    )


def levels():
    timing = once(gcor(data("levels-100000x160.parquet")))
    row(
        "100,000 × 160, text of 7 to 1,000 levels",
        f"{timing.megabytes:,.0f} MB in {timing.seconds:.1f} s",
    )
    half, whole = (once(gcor(data(f"codes-{count}x2.parquet"))) for count in (2_500_000, 5_000_000))
    row(
        "5,000,000 rows, two columns of 500,000 levels",
        f"{whole.megabytes:,.0f} MB in {whole.seconds:.1f} s; {half.megabytes:,.0f} MB for half the rows",
    )


def columns():
    row(
        "1,000 × 10,000, `pairs --top 100`",
        size_and_time(once(gcor("pairs", data("mixed-1000x10000.parquet"), "--top", 100))),
    )


def workers():
    path, seconds = data("mixed-10000000x50.parquet"), {1: [], 2: []}
    # The local run gives the scores to match, and brings the file into the cache for both sides.
    once(gcor(path, output="other.csv"))
    for count in (2, 1, 2, 1):
        with cluster(count) as (address, _):
            seconds[count].append(once(gcor(path, "--scheduler", address)).seconds)
    one, two = min(seconds[1]), min(seconds[2])
    result = f"{one / two:.2f} times faster: {two:.1f} s; {same_scores()}"
    row("Two one-thread workers against one, 10,000,000 × 50", result)


if __name__ == "__main__":
    heading("Large tables", "Case", "Measured")
    main([budget, csv, rows, levels, columns, workers])
