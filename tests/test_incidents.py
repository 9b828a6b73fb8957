"""Kinds of incident, and of healthy oddity, that a baseline must tell apart."""

import json
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, ROOT
from test_learned import ROW, days, findings, on, orders

import gcor_cli
from gcor_cli.gate.baseline.file import load

CASES = ROOT / "tests" / "data" / "gate"


def replay(gcor, name, batch, *flags):
    path = CASES / f"{name}.parquet"
    gcor("baseline", path, "--where", "day < '2026-03-02'", "--batch", batch, "-o", "b.json")
    outcome = gcor(
        "check", path, "--where", "day >= '2026-03-02'", "--baseline", "b.json", "-f", "json", *flags
    )
    return outcome.code, json.loads(outcome.out)


def learn(tmp_path, tables, **options):
    table = pl.concat(own.with_columns(batch=at) for at, own in enumerate(tables))
    gcor_cli.baseline(table, batch="batch", **options).save(path := tmp_path / "b.json", replace=True)
    return path


@pytest.mark.parametrize(
    ("name", "cause", "column"),
    [
        ("weekday_outage", "rows", None),
        ("volume_spike", "rows", None),
        ("level_shift", "scale", "van_temp_c"),
        ("category_gone", "labels", "service"),
        ("repeat_incident", "missing", "van_temp_c"),
    ],
)
def test_a_day_that_fails(gcor, name, cause, column):
    code, verdict = replay(gcor, name, "day:day")
    assert (code, [(own["cause"], own["x"]) for own in verdict["findings"]]) == (1, [(cause, column)])


def test_days_with_no_rows_are_named(gcor):
    code, verdict = replay(gcor, "absent_days", "day:day", "--batch", "day:day")
    assert (code, [own["batch"] for own in verdict["findings"]]) == (1, ["2026-03-05", "2026-03-06"])


def test_weekends_with_no_rows_are_usual_if_they_always_were(tmp_path):
    table = days(range(42)).filter(pl.col("date").dt.weekday() < 6)
    gcor_cli.baseline(table.filter(pl.col("id") < 210_000), batch="date:day").save(
        path := tmp_path / "b.json"
    )
    later = table.filter(pl.col("id") >= 210_000, pl.col("date") != date(2025, 2, 3))
    assert [own.batch for own in findings(later, path, batch="date:day")] == ["2025-02-03"]


def test_days_are_those_of_the_rows_own_clock(gcor):
    code, verdict = replay(gcor, "local_days", "at:day", "--batch", "at:day")
    assert (code, [own["batch"] for own in verdict["batches"]]) == (
        0,
        [f"2026-03-0{day}" for day in range(2, 7)],
    )


@pytest.mark.parametrize(
    ("history", "today", "batch"),
    [("sparse_codes_history", "sparse_codes_tonight", "day:day"), ("zip_history", "zip_day", "date:day")],
)
def test_codes_that_happen_to_be_all_digits(gcor, history, today, batch):
    gcor("baseline", CASES / f"{history}.csv", "--batch", batch, "-o", "b.json")
    assert gcor("check", CASES / f"{today}.csv", "--baseline", "b.json").code == 0


def test_rows_are_judged_by_the_hour(tmp_path):
    def hour(at, rows=None):
        random, when = np.random.default_rng(at), datetime(2025, 3, 3) + timedelta(hours=at)
        return pl.DataFrame({"x": random.random(rows or (400 if 8 <= when.hour < 20 else 40))}).with_columns(
            at=when
        )

    gcor_cli.baseline(pl.concat(map(hour, range(96))), batch="at:hour").save(path := tmp_path / "b.json")
    later = pl.concat([hour(96 + 6), hour(96 + 7), hour(96 + 8, 40), hour(96 + 9)])
    assert [own.batch for own in findings(later, path, batch="at:hour")] == ["2025-03-07 08:00"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            lambda night, table: table.with_columns(pl.when(3 + 2 * night <= ROW % 100).then("coupon")),
            "missing",
        ),
        (lambda night, table: table[: int(table.height * 0.92**night)], "rows"),
    ],
)
def test_a_slow_break_fails_though_every_night_is_learned(tmp_path, change, cause):
    path = learn(tmp_path, [orders(day, 600) for day in range(8)])
    for night in range(1, 40):
        if found := findings(today := change(night, orders(7 + night, 600)), path):
            break
        gcor_cli.baseline(today, append=path).save(path)
    assert night > 5 and [own.cause for own in found] == [cause] and "having crept from" in found[0].message


def test_a_jump_that_is_appended_becomes_usual(tmp_path):
    path, failed = learn(tmp_path, map(orders, range(8))), []
    for day in range(8, 16):
        failed.append(bool(findings(today := orders(day).with_columns(on(0.6, "coupon", None)), path)))
        gcor_cli.baseline(today, append=path).save(path)
    assert failed == [True] * 2 + [False] * 6


def test_a_new_spelling_of_dates_and_lost_zeros(gcor, write, tmp_path):
    def day(number):
        return orders(number).with_columns(zip=(ROW * 173).cast(pl.String).str.zfill(5))

    gcor("baseline", write(pl.concat(map(day, range(5))).write_csv()), "--batch", "date:day", "-o", "b.json")
    saved_by_a_spreadsheet = day(14).with_columns(
        pl.col("date").dt.strftime("%-m/%-d/%Y"), pl.col("zip").cast(pl.Int64)
    )
    found = findings(write(saved_by_a_spreadsheet.write_csv()), "b.json")
    assert {(own.x, own.cause) for own in found} == {("date", "spelling"), ("zip", "spelling")}


def test_text_that_is_cut_short_and_dates_that_span_too_much(tmp_path):
    def day(number):
        return orders(number).with_columns(note=pl.format("{} x{}", "shop", "id"))

    path = learn(tmp_path, map(day, range(5)))
    assert [own.cause for own in findings(day(6).with_columns(pl.col("note").str.tail(14)), path)] in (
        ["length"],
        ["spelling"],
    )
    [finding] = findings(day(6).with_columns(pl.col("date") - pl.duration(days=ROW % 30)), path)
    assert finding.cause == "dates" and "cover 2" in finding.message


def test_a_weak_steady_relation_is_watched(tmp_path):
    def day(number):
        random = np.random.default_rng(number)
        cut = random.integers(5, size=5000)
        return pl.DataFrame(
            {"cut": [f"c{own}" for own in cut], "depth": 60 + random.normal(size=5000) + 0.4 * cut}
        )

    path = learn(tmp_path, map(day, range(6)))
    assert findings(day(7), path) == []
    assert [own.cause for own in findings(day(7).with_columns(pl.col("cut").shuffle(1)), path)] == [
        "weakened"
    ]


def test_a_role_is_revised_as_evidence_comes(tmp_path):
    def day(number):
        return orders(number, 100).with_columns(
            cents=(pl.col("weight") * 40).round().cast(pl.Int64).rank("ordinal") * 7
        )

    gcor_cli.baseline(day(0)).save(path := tmp_path / "b.json")
    assert load(path).known["cents"].role == "moving"
    assert (
        gcor_cli.check(day(1), [gcor_cli.rules.Drift(path)]).outcomes[0].weak["cents"] == "follows the batch"
    )
    for number in range(1, 9):
        gcor_cli.baseline(day(number), append=path).save(path)
    assert {name: load(path).known[name].role for name in ("cents", "id")} == {
        "cents": "steady",
        "id": "moving",
    }
    for change in (pl.col("cents") // 100, pl.col("cents").shuffle(1)):
        assert [own.x for own in findings(day(9).with_columns(change), path)] == ["cents"]


def test_a_count_that_is_unique_by_luck_is_no_key(tmp_path):
    def day(number):
        return pl.DataFrame(
            {"people": np.random.default_rng(number).choice(10**6, 150, replace=False), "id": np.arange(150)}
        )

    path = learn(tmp_path, map(day, range(6)))
    assert (
        findings(
            day(7).with_columns(
                pl.when(ROW == 0).then(pl.col("people").last()).otherwise("people").alias("people")
            ),
            path,
        )
        == []
    )
    assert [own.cause for own in findings(day(7).with_columns(pl.col("id").clip(1)), path)] == ["key"]


def test_two_rows_that_share_a_value_break_no_lookup(tmp_path):
    def day(number):
        places = pl.DataFrame({"longitude": np.random.default_rng(1).normal(size=2485)}).with_columns(
            state=pl.format("s{}", ROW % 50)
        )
        return places.with_columns(
            longitude=pl.when(ROW % 50 < 2).then(ROW % 50).otherwise("longitude"), day=number
        )

    path = learn(tmp_path, map(day, range(8)))
    assert (
        findings(
            day(9).with_columns(
                longitude=pl.when(ROW == 3).then(pl.col("longitude").get(4)).otherwise("longitude")
            ),
            path,
        )
        == []
    )


def test_the_same_ranks_are_no_copy(tmp_path):
    def day(number, noise):
        x = np.random.default_rng(number).permutation(149) * 10.0
        return pl.DataFrame({"x": x, "y": x + noise * (np.arange(149) < 43)})

    assert findings(day(9, 1), learn(tmp_path, (day(number, 15) for number in range(6)))) == []


def test_small_batches_are_learned(tmp_path):
    def day(number):
        return orders(number, 15 if number % 7 > 4 else 300)

    gcor_cli.baseline(pl.concat(map(day, range(21))), batch="date:day").save(path := tmp_path / "b.json")
    assert findings(pl.concat(map(day, range(21, 35))), path, batch="date:day") == []


@pytest.mark.parametrize("content", [None, "", "id,date\n"])
def test_an_absent_or_empty_delivery_fails_the_data(gcor, write, tmp_path, content):
    path = learn(tmp_path, map(orders, range(3)))
    today = "today.csv" if content is None else write(content)
    outcome = gcor("check", today, "--baseline", path, "-o", "-", "-o", "out.json")
    assert outcome.code == 1 and "no rows" in outcome.out
    assert gcor("check", today, "--unique", "id").code == 2


def test_an_empty_file_fails_in_a_replay(gcor, write, tmp_path):
    path = learn(tmp_path, map(orders, range(3)))
    files = [
        write(text, f"{at}.csv")
        for at, text in enumerate(
            [orders(4).write_csv(), "", orders(7).write_csv(), orders(7).clear().write_csv()]
        )
    ]
    verdict = json.loads(gcor("check", *files, "--baseline", path, "--batch", "file", "-f", "json").out)
    assert [own["passed"] for own in verdict["batches"]] == [True, False, True, False]


def test_no_command_loses_a_history_unasked(gcor):
    learn_by_month = ["baseline", BIKES, "--batch", "date:month", "-o", "b.json"]
    assert gcor(*learn_by_month).code == gcor(*learn_by_month).code == 0
    before = Path("b.json").read_text()
    assert gcor("baseline", BIKES, "-o", "b.json").is_refusal("12 of its batches", "--append", "--replace")
    assert gcor("pairs", BIKES, "-o", "b.json").is_refusal("is a baseline")
    for result in (gcor_cli.baseline(BIKES), gcor_cli.pairs(BIKES)):
        with pytest.raises(gcor_cli.GcorError):
            result.save("b.json")
    assert Path("b.json").read_text() == before
    assert gcor("baseline", BIKES, "-o", "b.json", "--replace").code == 0 and load("b.json").real_batches == 0


def test_a_header_that_may_be_data_reaches_no_baseline(gcor, write):
    assert gcor("baseline", write("Ann,Oslo\nBob,Rome\nCy,Oslo\nDi,Rome\n" * 20)).is_refusal("--header")


def test_only_common_labels_leave_a_trace_and_only_when_asked_in_words(tmp_path):
    def day(number):
        return orders(number).select(
            "weight", "region", who=pl.when(ROW < 9).then(pl.lit("rare")).otherwise(pl.lit("common"))
        )

    text = learn(tmp_path, map(day, range(4))).read_text()
    assert text.count('["label", ["who"]') == 1 and "common" not in text.replace("commonest", "")
    path = learn(tmp_path, map(day, range(4)), save_labels=True)
    [finding] = findings(day(7).filter(pl.col("region") != "secret region 2"), path)
    assert (
        finding.examples == ["secret region 2"]
        and "secret" not in finding.message
        and "rare" not in path.read_text()
    )


@pytest.mark.parametrize(
    ("change", "kinds", "phrase"),
    [
        (pl.col("postage") * 1.5, ["scale"], "about 1.5 times larger"),
        (pl.col("region").str.replace_many(["1", "2"], ["2", "1"]), ["mapping"], "other values of"),
        (on(0.03, "weight", None), ["missing"], "3% missing, and was 0%"),
        (pl.col("weight"), [], ""),
    ],
)
def test_diff_lists_what_moved_in_columns_and_mappings(change, kinds, phrase):
    table = orders(0, 8000).sample(fraction=1, shuffle=True, seed=1)
    changes = gcor_cli.diff(table[:6000], table[6000:].with_columns(change)).changes
    assert [own.kind for own in changes] == kinds and all(phrase in own.message for own in changes)
