"""--determines and --unique, against a naive count."""

import json
import shlex
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcor_cli
from gcor_cli.rules import Determines, Unique

TABLE = "id,zip,city,note\n1,01,Ash,\n2,01,Ash,\n3,01,Elm,=1+1\n4,02,Oak,\n4,02,Oak,\n5,,Fir,\n6,,Yew,\n"
CELL = st.sampled_from([None, 1, 2, 3])


def broken(table, rule, **options):
    return [row for finding in gcor_cli.check(table, [rule], **options).findings for row in finding.rows]


@given(st.lists(st.tuples(CELL, CELL, CELL), max_size=30))
def test_against_a_naive_count(rows):
    rows = [(1, 1, 1), *rows]
    table = pl.DataFrame(rows, dict.fromkeys("abc", int), orient="row")
    keys = [row[:2] for row in rows]
    assert broken(table, Unique("a,b")) == [at + 1 for at, key in enumerate(keys) if key in keys[:at]]
    answers = [Counter(c for *own, c in rows if tuple(own) == key) for key in set(keys) if None not in key]
    assert len(broken(table, Determines(["a", "b"], "c"))) == sum(
        own.total() - max(own.values()) for own in answers
    )


def test_a_failure_gives_the_count_and_the_rows(gcor, write):
    outcome = gcor("check", write(TABLE), "--determines", "zip", "city", "--unique", "id", "-f", "json")
    lookup, key = json.loads(outcome.out)["findings"]
    assert lookup["message"] == "'zip' fails to determine 'city' in 1 of 5 rows (20%): row 3"
    assert (outcome.code, lookup["value"], lookup["rows"], key["rows"]) == (1, 0.2, [3], [5])
    assert gcor(*shlex.split(lookup["explain"])[1:]).code == 1
    assert pl.read_csv("bad.csv", infer_schema=False).rows() == [
        ("3", "determines zip city", "3", "01", "Elm", "'=1+1")
    ]


def test_rows_keep_their_numbers_under_a_condition(gcor, write):
    gcor("check", write(TABLE), "--unique", "id", "--where", "id > 2", "--bad-rows", "bad.parquet")
    assert pl.read_parquet("bad.parquet").select("row", "city").rows() == [(5, "Oak")]


def test_a_pass_empties_the_file_of_rows(gcor, write):
    write("old", "bad.csv")
    assert gcor("check", write(TABLE), "--determines", "city", "zip", "--bad-rows", "bad.csv").code == 0
    assert pl.read_csv("bad.csv").shape == (0, 6)


@pytest.mark.parametrize(("share", "code"), [(0.19, 1), (0.2, 0)])
def test_a_share_may_break_a_lookup(gcor, write, share, code):
    assert gcor("check", write(TABLE), "--determines", "zip", "city", "--max-violations", share).code == code


def test_values_are_exact(write):
    codes = [*map(str, range(100)), "12A", "12B", str(2**60), str(2**60 + 1)]
    assert broken(write("code,x\n" + "".join(f"{code},1\n" for code in codes)), Unique("code")) == []
    assert broken(pl.DataFrame({"a,b": [2**60, 2**60 + 1, 2**60]}), Unique("a,b")) == [3]


@pytest.mark.parametrize("options", [{}, {"categorical": "v"}, {"where": "k <> 'z'"}])
@pytest.mark.parametrize("name", ["versions.csv", "day=1/versions.csv"])
def test_text_is_compared_as_written(write, tmp_path, name, options):
    write(",k,v\n0,a,1.1\n1,a,1.10\n2,b,3.0\n3,b,3.0\n", f"data/{name}")
    assert broken(tmp_path / "data", Determines("k", "v"), **options) == [2]
    assert broken(tmp_path / "data", Unique("v"), **options) == [4]


def test_in_the_configuration(gcor, write):
    rules = '[rules.a]\ndetermines = ["zip", "city"]\nmax-violations = 0.5\n[rules.b]\nunique = ["id", "zip"]'
    write(rules, "gcor.toml")
    outcome = gcor("check", write(TABLE), "--determines", "city", "zip", "-f", "json")
    assert [rule["findings"] for rule in json.loads(outcome.out)["rules"]] == [0, 0, 1]


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("--unique id,gone", "'gone'"),
        ("--determines id,zip zip", "different"),
        ("--determines note zip --where 'id = 1'", "no row"),
        ("--unique id --max-violations 0.1", "--determines"),
        ("--max-gcor 0.9 --bad-rows bad.csv", "--unique"),
        ("--unique id --bad-rows table.csv", "also an input"),
        ("--unique id --bad-rows bad.txt", ".csv"),
    ],
)
def test_what_cannot_be_judged(gcor, write, flags, phrase):
    assert gcor("check", write(TABLE), *shlex.split(flags)).is_refusal(phrase)


def test_any_name_and_type_can_be_written(gcor):
    far = pl.Series([10**8, None], dtype=pl.Int32).cast(pl.Date)
    pl.DataFrame({"=id": [1, 1], "^a.*$": [0.5, 2.0], "*": [[1], [2]], "far": far.reverse()}).write_parquet(
        "t.parquet"
    )
    gcor("check", "t.parquet", "--unique", "=id", "--bad-rows", "bad.csv")
    assert Path("bad.csv").read_text() == "row,rule,'=id,^a.*$,*,far\n2,unique =id,1,2,[2],275760-09-13\n"
    assert gcor("check", "t.parquet", "--unique", "=id", "--batch", "far").is_refusal("1 to 9999")


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('"end" >= start', [2, 4]),
        ('"end" >= start OR "end" IS NULL', [2]),
        ("code IN ('a', 'b') AND start BETWEEN 1 AND 9", [3]),
        ("code LIKE '_'", []),
    ],
)
def test_a_condition_that_every_row_must_meet(gcor, write, condition, rows):
    path = write("code,start,end\na,1,2\nb,3,2\nc,4,4\na,5,\n")
    outcome = gcor("check", path, "--expect", condition, "--bad-rows", "bad.csv")
    assert outcome.code == bool(rows) and pl.read_csv("bad.csv")["row"].to_list() == rows
    assert gcor("check", path, "--expect", condition, "--max-violations", 0.5).code == 0


@pytest.mark.parametrize(
    "condition", ["start +", "start", "stop > 1", "start IN (SELECT 1 FROM read_csv('x'))"]
)
def test_what_is_no_condition(gcor, write, condition):
    assert gcor("check", write("code,start\na,1\nb,2\n"), "--expect", condition).is_refusal("--expect")


@pytest.mark.parametrize("parent", ["people.csv", "people.parquet", "shop.db#people"])
def test_a_foreign_key(gcor, write, parent):
    people = pl.DataFrame({"id": [1, 2, 7], "name": ["a", "b", "c"]})
    people.write_csv("people.csv")
    people.write_parquet("people.parquet")
    with closing(sqlite3.connect("shop.db")) as database:
        database.executescript(
            "CREATE TABLE other (x); CREATE TABLE people (id); INSERT INTO people VALUES (1), (2), (7)"
        )
    flags = ["check", write("who,paid\n1.0,5\n,6\n3,7\n007,8\n2,9\n"), "--references", "who", parent, "id"]
    assert gcor(*flags, "--bad-rows", "bad.csv").code == 1 and pl.read_csv("bad.csv")["row"].to_list() == [
        3,
        4,
    ]
    assert gcor(*flags, "--max-violations", 0.4).code == 0
    assert gcor(*flags[:-2], "nobody.csv", "id").is_refusal("--references", "nobody.csv")


@pytest.mark.parametrize("flags", [[], ["--batch", "part"]])
@pytest.mark.parametrize("rule", [["--unique", "id"], ["--expect", "id < 9999"]])
def test_a_sample_does_not_make_an_exact_rule_pass(gcor, write, flags, rule):
    write("sample = 2\n", "gcor.toml")
    path = write(pl.DataFrame({"id": [*range(10_000), 9999], "part": "a"}).write_csv())
    assert gcor("check", path, *rule, *flags).code == 1
