"""The life of a watched table, night by night."""

import json
import shlex
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import polars as pl
import pytest
from test_learned import ROW, days, on, orders

import gcor_cli
from gcor_cli.gate import calendar
from gcor_cli.gate.baseline.file import load
from gcor_cli.gate.baseline.store import locked
from gcor_cli.rules import Expect, Unique

GRAMS = pl.col("weight") * 1000


@pytest.fixture
def clock(monkeypatch, tmp_path):
    """Sets the time to the early morning after one of the shop's days."""
    monkeypatch.chdir(tmp_path)

    def set_to(day, minutes=0):
        moment = datetime(2025, 1, 7, 6, 30) + timedelta(day, minutes=minutes)
        monkeypatch.setattr(calendar, "now", moment.astimezone)

    return set_to


@pytest.fixture
def night(clock):
    def watch(day, *changes, table=None, **options):
        clock(day)
        return gcor_cli.watch(
            (orders(day) if table is None else table).with_columns(*changes), "b.json", **options
        )

    return watch


@pytest.fixture
def settled(night):
    night(9, table=days(range(10)), batch="date:day")
    return night


def states(verdict):
    return [(own.state, own.cause, own.x) for own in (*verdict.findings, *verdict.resolved)]


def test_it_starts_from_one_delivery_and_judges_what_it_can(night):
    first = night(0, rules=[Unique("shop")])
    assert states(first) == [("new", None, "shop")] and "1 of 8" in first.learning
    assert states(night(1, on(0.5, "weight", None)))[0] == ("new", "missing", "weight")
    verdicts = [night(day) for day in range(2, 16)]
    assert all(own.passed for own in verdicts) and verdicts[-1].learning is None


def test_a_finding_is_new_then_ongoing_and_its_end_is_told_once(settled):
    told = [settled(day, *[GRAMS] * (day in (11, 12))) for day in range(10, 15)]
    assert [[state for state, *_ in states(own)] for own in told] == [
        [],
        ["new"],
        ["ongoing"],
        ["resolved"],
        [],
    ]
    assert [own.passed for own in told] == [True, False, False, True, True]
    assert (told[2].findings[0].since, told[2].findings[0].batch) == ("2025-01-17", "2025-01-18")
    assert "'weight': its values are about 1,000 times" in repr(told[1])


def test_what_failed_is_never_learned_while_the_rest_is_and_the_file_stays_bounded(settled):
    sizes = []
    for day in range(10, 130):
        verdict = settled(
            day,
            GRAMS,
            pl.col("postage") * 1.02 ** (day - 10),
            table=orders(day, 400).drop("month").with_columns(month=1),
        )
        assert [own[1:] for own in states(verdict)] == [("scale", "weight")]
        sizes.append(Path("b.json").stat().st_size)
    assert len(load("b.json").batches) == 70 and sizes[-1] < 1.1 * sizes[70]


@pytest.mark.parametrize(
    "change",
    [
        GRAMS,
        (pl.col("postage") * 2.2).round(),
        on(0.4, "weight", None),
        pl.col("region").replace("secret region 1", "north"),
        pl.col("postage").shuffle(1),
        pl.format("w{}", ROW % 3).alias("warmth"),
        on(0.1, "region", pl.col("region").shuffle(1)),
    ],
)
def test_accepting_guards_the_new_state_at_once(settled, change):
    [finding] = settled(10, change).findings
    assert not settled(11, change).passed
    assert states(gcor_cli.accept("b.json")) == [("accepted", finding.cause, finding.x)]
    assert [states(settled(day, change)) for day in (12, 13)] == [[], []]
    assert states(settled(14))[0][0] == "new"


def test_a_change_and_its_return_that_were_both_accepted_are_both_normal(settled):
    gaps = on(0.5, "weight", None)
    for day in range(10, 14):
        assert not settled(day, *[gaps] * (day < 12)).passed
        if day % 2:
            gcor_cli.accept("b.json")
    assert settled(14, gaps).passed and settled(15).passed


def test_an_accepted_clock_that_counts_seconds_is_soon_known_for_one(night):
    def seconds(day):
        return (1_700_000_000 + 86_400 * day + (ROW * 7919) % 86_400).alias("clock")

    failed = []
    for day in range(12):
        failed.append(not night(day, seconds(day)).passed)
        gcor_cli.accept("b.json")
    assert not any(failed[3:])


def test_labels_that_keep_coming_become_normal_after_a_few_accepts(settled):
    failed = []
    for day in range(10, 18):
        failed.append(
            not settled(
                day,
                pl.col("shop").replace(
                    [f"secret shop {at}" for at in range(4)], [f"pop-up {day} {at}" for at in range(4)]
                ),
            ).passed
        )
        gcor_cli.accept("b.json")
    assert failed[0] and not any(failed[4:])


def test_accepting_one_column_leaves_the_others_open(settled):
    both = GRAMS, on(0.5, "warmth", None)
    settled(10, *both)
    with pytest.raises(gcor_cli.GcorError, match="no open finding is of 'shop'"):
        gcor_cli.accept("b.json", column=["shop"])
    gcor_cli.accept("b.json", column=["weight"])
    assert states(gcor_cli.status("b.json")) == [("new", "missing", "warmth")]
    assert states(settled(11, *both)) == [("ongoing", "missing", "warmth")]


def test_accepting_columns_that_came_and_went(settled):
    def renamed(day, *changes):
        return settled(day, *changes, table=orders(day).rename({"weight": "mass"}))

    assert states(renamed(10)) == [("new", "vanished", "weight"), ("new", "added", "mass")]
    assert [state for state, *_ in states(renamed(11))] == ["ongoing"] * 2
    gcor_cli.accept("b.json")
    assert states(renamed(12)) == []
    assert states(renamed(13, pl.col("mass") * 100)) == [("new", "scale", "mass")]
    assert {("new", "vanished", "mass"), ("new", "added", "weight")} <= set(states(settled(14)))


def test_accepting_more_rows_keeps_the_weekly_rhythm(night):
    def day(number, times=1):
        return orders(number, times * (60 if number % 7 > 4 else 600))

    night(22, table=pl.concat(map(day, range(23))), batch="date:day")
    assert states(night(23, table=day(23, 4))) == [("new", "rows", None)]
    gcor_cli.accept("b.json", cause=["rows"])
    assert [states(night(number, table=day(number, 4))) for number in range(24, 30)] == [[]] * 6
    assert states(night(30, table=day(30))) == [("new", "rows", None)]


def test_a_broken_group_is_named_and_accepted(night):
    change = pl.when((pl.col("region") != "secret region 3") | (ROW % 5 > 2)).then("coupon")
    night(13, table=days(range(14)), batch="date:day", by="region")
    assert [own.group for own in night(14, change).findings] == ["secret region 3"]
    assert "secret" not in Path("b.json").read_text()
    gcor_cli.accept("b.json")
    assert states(night(15, change)) == []


def test_an_accepted_rule_is_silent_until_it_breaks_anew(settled):
    rules, broken = [Expect("weight > 0")], pl.when(ROW > 0).then("weight").otherwise(0)
    assert not settled(10, broken, rules=rules).passed
    gcor_cli.accept("b.json")
    assert [states(settled(day, *change, rules=rules)) for day, change in ((11, [broken]), (12, []))] == [
        [],
        [],
    ]
    assert not settled(13, broken, rules=rules).passed


def test_dropping_a_batch(settled):
    gcor_cli.accept("b.json", drop=["2025-01-08"])
    assert [own.label for own in gcor_cli.status("b.json").past][:3] == [
        "2025-01-06",
        "2025-01-07",
        "2025-01-09",
    ]
    with pytest.raises(gcor_cli.GcorError, match="no batch '2025-01-08'"):
        gcor_cli.accept("b.json", drop=["2025-01-08"])


@pytest.mark.parametrize("changes", [[], [GRAMS]])
def test_a_prompt_retry_repeats_the_verdict_and_a_late_one_is_stale(settled, clock, changes):
    first, saved = settled(10, *changes), Path("b.json").read_text()
    clock(10, minutes=20)
    again = gcor_cli.watch(orders(10).with_columns(*changes).reverse(), "b.json")
    assert (states(again), again.passed, Path("b.json").read_text()) == (states(first), first.passed, saved)
    stale = settled(11, *changes, table=orders(10))
    assert "the same rows as 2025-01-16" in stale.findings[0].message and len(stale.findings) == 1 + len(
        changes
    )
    assert settled(12).passed


def test_dates_that_are_covered_are_stale_unless_they_mend_a_failure(settled):
    assert "already covers its dates in 'date'" in settled(10, table=orders(8, 520)).findings[0].message
    assert not settled(11, GRAMS).passed and settled(11).passed


def test_an_absent_delivery_fails_and_hides_no_open_finding(settled, clock):
    settled(10, GRAMS)
    clock(11)
    assert states(gcor_cli.watch("none.csv", "b.json")) == [
        ("new", "rows", None),
        ("ongoing", "scale", "weight"),
    ]
    assert {state for state, *_ in states(settled(12))} == {"resolved"}


def test_only_periods_that_are_new_and_over_are_judged(night):
    def judged(day, table):
        verdict = night(day, table=table, batch="date:day")
        return [own.label[5:] for own in verdict.batches], states(verdict)

    filling = orders(10)[:40]
    night(9, table=pl.concat([days(range(10)), filling]), batch="date:day")
    assert len(load("b.json").batches) == 10
    assert judged(11, pl.concat([days(range(12)), orders(12)[:40]])) == (["01-16", "01-17"], [])
    assert judged(12, days(range(12))) == (["01-18"], [("new", "late", None)])
    assert judged(13, days(range(12))) == (["01-19"], [("ongoing", "late", None)])
    assert judged(14, days(range(15))) == (["01-18", "01-19", "01-20"], [("resolved", "late", None)])
    assert judged(16, days([*range(15), 16])) == (
        ["01-21", "01-22"],
        [("new", "rows", None), ("resolved", "rows", None)],
    )


def test_a_lag_can_be_accepted(night):
    assert states(night(11, table=days(range(10)), batch="date:day")) == [("new", "late", None)]
    gcor_cli.accept("b.json")
    assert night(12, table=days(range(11)), batch="date:day").passed
    assert not night(13, table=days(range(11)), batch="date:day").passed


def test_a_period_that_failed_may_be_loaded_again(settled):
    assert not settled(
        10, table=pl.concat([days(range(10)), orders(10).with_columns(GRAMS)]), batch="date:day"
    ).passed
    assert states(settled(10, table=days(range(11)), batch="date:day")) == [("resolved", "scale", "weight")]
    assert len(load("b.json").batches) == 11


def test_old_partitions_and_old_rows_are_not_read(clock, write):
    for day in range(10):
        write(orders(day).drop("date").write_csv(), f"lake/date={orders(day)['date'][0]}/part.csv")
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("CREATE TABLE orders (date TEXT, weight REAL)")
        database.executemany(
            "INSERT INTO orders VALUES (?, ?)",
            days(range(10)).select(pl.col("date").cast(str), "weight").rows(),
        )
    for day in (8, 9):
        clock(day)
        verdicts = [
            gcor_cli.watch(source, f"{source}.json", batch="date:day") for source in ("lake", "shop.db")
        ]
        write("not,a\ntable", "lake/date=2025-01-06/part.csv")
    assert [(own.passed, [batch.label for batch in own.batches]) for own in verdicts] == [
        (True, ["2025-01-15"])
    ] * 2


def test_a_folder_of_files(clock, write):
    def watch(day):
        clock(day)
        verdict = gcor_cli.watch("in", "b.json", batch="file")
        return [own.label for own in verdict.batches], states(verdict)

    for day in range(9):
        write(orders(day).write_csv(), f"in/{day}.csv")
    watch(8)
    write("x" * Path("in/0.csv").stat().st_size, "in/0.csv")
    write(orders(9).write_csv(), "in/a.csv")
    write(orders(10).with_columns(extra=1).write_csv(), "in/b.csv")
    assert watch(10) == (["a.csv", "b.csv"], [("new", "added", "extra")])
    assert watch(11) == ([], [("ongoing", "added", "extra")])
    assert watch(13)[1][0] == ("new", "late", None)


def command(*arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "gcor_cli", *map(str, arguments)], stdout=subprocess.DEVNULL
    )


@pytest.mark.parametrize("flags", ["watch --baseline", "baseline --append -o"])
def test_runs_at_once_lose_nothing(clock, write, flags):
    name, *flags = flags.split()
    gcor_cli.baseline(days(range(4)).drop("date"), batch="month").save("b.json")
    files = [write(orders(day).drop("date").write_csv(), f"{day}.csv") for day in (7, 8, 9)]
    with locked("b.json"):
        runs = [command(name, file, *flags, "b.json") for file in files]
        time.sleep(1)
    assert all(run.wait() < 2 for run in runs) and len(load("b.json").batches) == 4


def test_a_run_that_is_killed_leaves_a_whole_baseline_and_the_next_clears_up(settled, write):
    before = Path("b.json").read_text()
    code = "import os, sys, gcor_cli; os.fsync = lambda _: os.kill(os.getpid(), 9)\n"
    code += "gcor_cli.watch(sys.argv[1], 'b.json')"
    today = write(orders(10).write_csv())
    assert subprocess.run([sys.executable, "-c", code, today]).returncode == -signal.SIGKILL
    assert Path("b.json").read_text() == before and len(list(Path().iterdir())) > 2
    assert settled(10).passed and {own.name for own in Path().iterdir()} == {"b.json", today.name}


@pytest.fixture
def inbox(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.messages += [json.loads(body)["message"]] * server.is_up
            self.send_response(200 if server.is_up else 500)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.is_up, server.url = (
            [],
            True,
            f"json://127.0.0.1:{server.server_port}/secret-token",
        )
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_one_message_for_a_finding_and_one_for_its_end(settled, inbox):
    change, counts = pl.col("region").replace("secret region 1", "secret north"), []
    for day in (10, 11, 11, 12, 13, 14):
        settled(day, *[change] * (day in (11, 12)), notify=[inbox.url], name="orders")
        counts.append(len(inbox.messages))
    assert (
        counts == [0, 1, 1, 1, 2, 2] and "secret" not in "".join(inbox.messages) + Path("b.json").read_text()
    )
    assert (
        inbox.messages[0].startswith("Table orders\nNew in 2025-01-17: 'region'")
        and "Resolved" in inbox.messages[1]
    )


def test_a_message_that_is_not_delivered_is_reported_and_tried_again(settled, inbox):
    inbox.is_up = False
    [problem] = settled(10, GRAMS, notify=[inbox.url]).problems
    inbox.is_up = True
    assert "token" not in problem and settled(11, GRAMS, notify=[inbox.url]).problems == []
    settled(12, GRAMS, notify=[inbox.url])
    assert len(inbox.messages) == 1 and "New in 2025-01-16" in inbox.messages[0]


def test_names_are_no_mentions_or_markup(settled, inbox):
    settled(
        10, pl.lit(1).alias("@here <!channel> *a* _b_ [c](https://d.example) order_id"), notify=[inbox.url]
    )
    [message] = inbox.messages
    assert (
        not any(sign in message for sign in ("@", "<", "*", " _", "[", "://", "d.e"))
        and "order_id" in message
    )


def test_a_run_that_breaks_is_told_too(settled, inbox, gcor, write):
    flags = ["--baseline", "b.json", "--notify", inbox.url]
    assert gcor("watch", write(b"PAR1 broken", "t.parquet"), *flags).code == 2
    assert gcor("status", "--baseline", "b.json").code == 1
    assert gcor("watch", write(orders(10).write_csv()), *flags).code == 0
    assert ["could not run" in own for own in inbox.messages] == [True, True]
    assert gcor("watch", "table.csv", "--baseline", "b.json", "--notify", "hunter2://x").is_refusal("URL 1")


def test_the_commands_that_a_finding_prints_run(settled, gcor, write):
    today = write(orders(10).rename({"coupon": "-it's"}).with_columns(GRAMS)[:150].write_csv())
    outcome = gcor("watch", today, "--baseline", "b.json", "--expect", "warmth < 25", "-f", "json")
    verdict = json.loads(outcome.out)
    assert (outcome.code, verdict["table"], len(verdict["findings"])) == (
        1,
        "b",
        5,
    ) and datetime.fromisoformat(verdict["time"])
    for finding in verdict["findings"]:
        assert gcor(*shlex.split(finding["explain"])[1:]).code < 2
    for left, finding in enumerate(verdict["findings"], start=1):
        assert gcor(*shlex.split(finding["accept"])[1:]).code == 0
        assert len(gcor_cli.status("b.json").findings) == 5 - left


TABLES = """
weight = "weight"
[tables.orders]
source = "orders.csv"
[tables.orders.rules.key]
unique = "id"
[tables.broken]
source = "${SHOP_URL}"
[tables.stock]
source = "stock.csv"
baseline = "stock.json"
separator = ";"
"""


def test_many_tables(gcor, write, monkeypatch):
    write(TABLES, "gcor.toml")
    write(pl.concat([orders(0), orders(0)[:1]]).write_csv(), "orders.csv")
    write(orders(1).write_csv(separator=";"), "stock.csv")
    monkeypatch.setenv("SHOP_URL", "hunter2")
    outcome = gcor(
        "watch",
        "-o",
        "-",
        "-o",
        "all.json",
        "-o",
        "all.xml",
        "-o",
        "all.html",
        "-o",
        "all.csv",
        "-o",
        "all.md",
    )
    assert outcome.code == 2 and "hunter2" not in outcome.out + outcome.err
    assert [line.split()[:2] for line in outcome.lines[-4:-1]] == [
        ["FAIL", "orders"],
        ["STOP", "broken"],
        ["pass", "stock"],
    ]
    assert [own["table"] for own in json.loads(Path("all.json").read_text())["findings"]] == ["orders"]
    assert all("SHOP" in Path(f"all.{own}").read_text() for own in ("json", "xml", "html", "csv", "md"))
    for name in ("orders.csv", "stock.csv"):
        Path(name).unlink()
    assert gcor("status", "orders", "stock").code == 1 and gcor("accept").is_refusal("one table")
    assert gcor("accept", "orders").code == gcor("status", "orders", "stock").code == 0
    assert Path(".gcor/orders.json").exists() and Path("stock.json").exists()


@pytest.mark.parametrize(
    "line",
    [
        'source = "http://127.0.0.1:9/${HOME}"',
        'source = "postgresql://127.0.0.1:9/shop"',
        'source = "t.csv"\nnotify = "json://127.0.0.1:9"',
        'source = "t.csv"\nbaseline = "../elsewhere.json"',
        'source = "t.db"\nquery = "SELECT 1"',
        'source = "t.csv"\nrules.parent.references = ["id", "http://127.0.0.1:9/t.csv", "id"]',
    ],
)
def test_a_file_that_is_merely_found_may_not_reach_out(gcor, write, line):
    write(f"[tables.t]\n{line}\n", "gcor.toml")
    outcome = gcor("watch")
    assert outcome.code == 2 and "name it with --config" in outcome.out + outcome.err


@pytest.mark.parametrize("name", ["check", "watch"])
@pytest.mark.parametrize("suffix", ["json", "html", "md", "csv", "xml", "txt"])
def test_no_output_keeps_an_old_pass(settled, gcor, write, name, suffix):
    today, flags = write(orders(10).write_csv()), ["--baseline", "b.json", "-o", f"out.{suffix}"]
    assert gcor(name, today, *flags).code == 0
    assert gcor(name, today, *flags, "--where", "nonsense > 1").code == 2
    text = Path(f"out.{suffix}").read_text()
    assert "nonsense" in text and "Passed" not in text and '"passed": true' not in text
    assert (
        gcor(name, today, "--baseline", "b.json", "-o", today).code == 2
        and today.read_text() == orders(10).write_csv()
    )


def test_the_page_has_a_line_for_each_cause_and_keeps_values_out_if_asked(settled, gcor, write):
    change = pl.col("region").replace("secret region 1", "secret north")
    later = pl.concat(orders(day).with_columns(*[change] * (day >= 74)) for day in range(10, 90))
    flags = [
        "check",
        write(later.write_csv()),
        "--baseline",
        "b.json",
        "--batch",
        "date:day",
        "--exclude",
        "warmth",
    ]
    gcor(*flags, "-o", "all.html")
    gcor(*flags, "-o", "plain.html", "--no-values")
    page, plain = Path("all.html").read_text(), Path("plain.html").read_text()
    assert (
        page.count("2025-03-21 to 2025-04-05, in 16 batches") == 1 and page.count('<i class="failed">') == 16
    )
    assert "secret north" in page and "secret" not in plain and "2025-03-21" in plain
    assert "<dt>batch" in page and "<dt>lookup" not in page and "<script" not in page


def test_a_retry_judges_the_stated_rules_again(settled):
    assert settled(10).passed
    assert states(settled(10, rules=[Expect("weight > 1e6")])) == [("new", None, None)]
    assert settled(10, rules=[Expect("weight > 0")]).passed and len(load("b.json").batches) == 11


def test_a_condition_s_text_stays_out_of_the_file_the_message_and_a_plain_page(settled, inbox, gcor, write):
    flags = ["--expect", "region <> 'secret region 1'", "--notify", inbox.url, "--no-values", "-o", "p.html"]
    assert gcor("watch", write(orders(10).write_csv()), "--baseline", "b.json", *flags).code == 1
    assert "secret" not in inbox.messages[0] + Path("b.json").read_text() + Path("p.html").read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (pl.col("rate") * 1000, "scale"),
        (pl.col("rate") * 0, "default"),
        (pl.col("date") - pl.date(2025, 1, 1), "kind"),
        (pl.when(ROW == 1).then(float("inf")).otherwise("weight").alias("weight"), "outlier"),
        (pl.Series("weight", [b"\xff", b"1", b"2", b"3"] * 100), "unreadable"),
    ],
)
def test_odd_columns_are_guarded(night, change, cause):
    night(9, table=pl.concat(orders(day, 400) for day in range(10)).with_columns(rate=7.5), batch="date:day")
    assert night(10, change, table=orders(10, 400).with_columns(rate=7.5)).findings[0].cause in (
        cause,
        "kind",
    )


def test_what_was_not_judged_is_not_resolved(settled):
    settled(10, table=pl.concat([orders(10)] * 2))
    assert settled(11, table=pl.concat([orders(11)] * 2).drop("coupon")).resolved == []


def test_a_late_period_that_never_comes_fails(settled):
    settled(10, table=days(range(10)), batch="date:day")
    verdict = settled(11, table=days([*range(10), 11]), batch="date:day")
    assert [(own.message, own.batch) for own in verdict.findings] == [("no rows", "2025-01-16")]


def test_a_source_that_is_back_and_a_dropped_period_that_is_mended(settled):
    assert not gcor_cli.watch("none.csv", "b.json", batch="date:day").passed
    assert states(settled(9, table=days(range(10)), batch="date:day")) == [("resolved", "rows", None)]
    settled(10, table=pl.concat([days(range(10)), orders(10).with_columns(GRAMS)]), batch="date:day")
    gcor_cli.accept("b.json", drop=["2025-01-16"])
    assert [own.label for own in settled(10, table=days(range(11)), batch="date:day").batches] == [
        "2025-01-16"
    ]


def test_an_output_may_not_take_the_name_of_a_new_baseline(gcor, write):
    flags = ["watch", write(orders(0).write_csv()), "--baseline", "new.json"]
    assert gcor(*flags, "-o", "new.json").is_refusal("is the baseline") and gcor(*flags).code == 0
