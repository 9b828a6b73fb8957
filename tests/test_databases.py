"""SQLite, DuckDB, and a real PostgreSQL server."""

import os
import sqlite3
import sys
from contextlib import closing
from urllib.parse import quote

import duckdb
import polars as pl
import pytest
from adbc_driver_postgresql import dbapi
from conftest import BIKES
from servers import PASSWORD, postgresql, postgresql_programs
from test_memory import BUDGET, output_and_peak
from test_read_sources import TABLE, assert_same_scores

import gcor_cli

ODD_NAME = 'My "odd"; view'
VIEW = 'CREATE VIEW "My ""odd""; view" AS SELECT * FROM rides WHERE hour > 5'


@pytest.fixture(scope="module")
def server():
    if not (postgresql_programs() or os.environ.get("GCOR_REQUIRE_POSTGRESQL")):
        pytest.skip("PostgreSQL is not installed")
    with postgresql() as address:
        url = f"postgresql://me:{quote(PASSWORD, safe='')}@{address}/postgres"
        with dbapi.connect(url, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest("rides", TABLE.to_arrow())
            for statement in (
                VIEW,
                "CREATE SEQUENCE counter",
                "CREATE SCHEMA old",
                "CREATE TABLE old.rides (x int)",
            ):
                cursor.execute(statement)
        yield url


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a?b.db")) as connection:
        TABLE.cast({pl.Date: pl.String}).to_pandas().to_sql("rides", connection, index=False)
        connection.execute(VIEW)
    return path


@pytest.fixture
def duck(tmp_path):
    with duckdb.connect(path := tmp_path / "d.db") as connection:
        connection.from_arrow(TABLE.to_arrow()).create("rides")
        connection.execute(VIEW)
    return path


@pytest.fixture(params=["sqlite", "duck", "server"])
def database(request):
    return request.getfixturevalue(request.param)


def test_a_table_a_view_and_a_query(database):
    assert_same_scores(database, table="rides")
    assert_same_scores(database, TABLE.filter(pl.col("hour") > 5), table=ODD_NAME)
    query = "SELECT hour, hires, weather FROM rides WHERE hour < 20; "
    assert_same_scores(database, TABLE.filter(pl.col("hour") < 20)["hour", "hires", "weather"], query=query)


def test_mistakes(gcor, database):
    assert gcor(database).is_refusal("'rides'", "--table")
    assert gcor(database, "--table", "rides; --").is_refusal("no table", "'rides'")
    assert gcor(database, "--query", "SELECT nope FROM rides").is_refusal("nope")
    assert gcor(database, "--query", "SELECT * FROM rides WHERE hour > 99").is_refusal("no rows")
    assert gcor(database, "--query", "SELECT 1", "--table", "rides").is_refusal("cannot go together")
    assert gcor(BIKES, "--table", "rides").is_refusal("--table is for databases")


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM rides",
        "DELETE FROM rides RETURNING *",
        "COMMIT; DELETE FROM rides",
        "SET TRANSACTION READ WRITE; DELETE FROM rides; COMMIT",
        "VACUUM INTO 'copy'",
        "SELECT * FROM read_csv('other.csv')",
        "SELECT nextval('counter'), * FROM rides",
    ],
)
def test_a_query_only_reads_its_database(gcor, database, tmp_path, write, query):
    write(TABLE.write_csv(), "other.csv")
    assert gcor(database, "--query", query).is_refusal()
    assert not (tmp_path / "copy").exists()
    assert_same_scores(database, table="rides")


def test_the_only_table_needs_no_name_and_its_values_may_be_mixed(tmp_path):
    values = [1, 2.0, None] * 2000 + [1.0, 2, "V45"] * 2000
    with closing(sqlite3.connect(tmp_path / "t")) as connection, connection:
        connection.execute("CREATE TABLE t (x, y)")
        connection.executemany(
            "INSERT INTO t VALUES (?, ?)", [(value, 2**60 + len(str(value))) for value in values]
        )
    found = gcor_cli.columns(tmp_path / "t", memory="400M").table
    assert found.select("kind", "missing", "distinct").rows() == [("categorical", 2000, 3), ("numeric", 0, 3)]


@pytest.mark.parametrize("end", [" -- all", "; -- it's all; really", " /* all */ ;\n", ";; /* ; */"])
def test_a_query_may_end_in_a_comment(database, end):
    assert_same_scores(database, query=f"SELECT * FROM rides WHERE weather <> '; -- '{end}")


@pytest.mark.parametrize(
    "source",
    [
        ["host=db user=me password=hunter2"],
        ["host=db password = 'a\\' hunter2' user=me"],
        ["password=open hunter2"],
        ["host=db", "password=hunter2"],
        ["Server=db;Uid=me;Pwd={a;hunter2}"],
        ["jdbc:postgresql://me:a hunter2@db/shop"],
        ["me:hunter2@db/shop"],
        ["mssql://db;password=hunter2"],
    ],
)
def test_a_connection_string_is_never_shown(gcor, tmp_path, source):
    outcome = gcor("check", *source, "--max-gcor", 0.5, "--debug", "-o", "out.xml")
    assert outcome.code == 2 and "postgresql://" in outcome.err
    assert "hunter2" not in outcome.out + outcome.err + (tmp_path / "out.xml").read_text()


def test_a_connection_string_in_the_wrong_place_is_not_shown(gcor):
    outcome = gcor(BIKES, "--table", "t", "--memory", "host=db password='a hunter2'")
    assert outcome.is_refusal() and "hunter2" not in outcome.err


def test_a_table_in_another_schema(gcor, server):
    assert gcor(server, "--table", "old.rides").is_refusal("no rows")


@pytest.mark.parametrize("form", ["me:{}@{}/postgres", "{1}/postgres?user=me&password={0}"])
@pytest.mark.parametrize("password", [PASSWORD, PASSWORD + "wrong"])
@pytest.mark.parametrize("command", [["check", "--max-gcor", 0.5, "--debug"], ["report", "--max-gcor", 0.5]])
def test_the_password_is_never_shown(gcor, server, command, password, form):
    address = server.split("@")[1].split("/")[0]
    outcome = gcor(*command, "postgresql://" + form.format(password, address), "--table", "rides")
    assert ("authentication failed" in outcome.err) == (outcome.code == 2) == (password != PASSWORD)
    assert not any(part in outcome.out + outcome.err for part in ("hun#", "hun%", "ter/2", "ter%", "@?%z"))


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss has other units elsewhere")
@pytest.mark.parametrize("name", ["duck", "server"])
def test_rows_are_streamed_within_the_budget(request, name):
    query = (
        "SELECT i % 7 AS a, i % 14 AS b, repeat(md5(i::text), 60) AS c FROM generate_series(1, 220000) t(i)"
    )
    arguments = [request.getfixturevalue(name), "--query", query, "--exclude", "c", "-f", "json"]
    output, peak = output_and_peak(*arguments, "--memory", "400M")
    assert b'"n": 220000' in b"".join(output) and peak <= BUDGET


def test_without_the_extra(gcor, duck, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert gcor(duck).is_refusal("[sql]")
