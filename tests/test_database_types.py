"""Every built-in type of PostgreSQL and DuckDB, against the database's own answers."""

from contextlib import contextmanager

import duckdb
import pytest
from adbc_driver_postgresql import dbapi
from test_databases import server  # noqa: F401
from test_stored_types import values_of

import gcor_cli
from gcor_cli.core.names import quoted

# Values of each type, a bar between them. `--where` is tried with the second.
NUMBERS = "-7|100|9"
DAYS = "infinity|2024-02-29|-infinity|9999-12-31|0001-01-01"
MOMENTS = "infinity|2024-02-29 10:00:00|-infinity|9999-12-31 23:59:59|2024-02-29 09:59:59"
UUIDS = "|".join(
    f"{n:08x}-0000-0000-0000-0000000000{end}" for n, end in [(1, "20"), (1, "09"), (2**31, "01")]
)
JSON = '{"a": 1}|{"a": 2}|[]'
SHARED = {
    **dict.fromkeys(["int2", "int4", "int8"], NUMBERS),
    **dict.fromkeys(["float4", "float8"], "infinity|1.5|-2.25|-infinity"),
    "numeric(20, 3)": "1.001|1.002|-1000",
    "date": DAYS,
    "timestamp": MOMENTS,
    "timestamptz": MOMENTS + "|2024-02-29 11:00:01+05:30",
    "time": "24:00:00|10:00:00|00:00:00",
    "timetz": "11:00:00+05|10:00:00+00|09:00:00-03",
    "interval": "1 month|29 days|-1 hour|100 years",
}
POSTGRESQL_ORDERED = SHARED | {
    "numeric": "1.001|1.002|-1000|infinity",
    "money": "12.34|5.5|1|-1000",
    **dict.fromkeys(["oid", "xid8"], "4000000000|100|9"),
}
SHARED_LABELS = {"bool": "true|false", "varchar": "a|b|A", "uuid": UUIDS, "json": JSON}
POSTGRESQL_LABELS = SHARED_LABELS | {
    **dict.fromkeys(["text", "name", '"char"', "bpchar", "refcursor"], "a|b|A"),
    **dict.fromkeys(["xid", "cid"], "4000000000|100|9"),
    **dict.fromkeys(["varbit", "bit(3)"], "001|010|100"),
    **dict.fromkeys(["int4range", "int8range", "numrange"], "[1,2)|[1,3)|empty"),
    **dict.fromkeys(["int4multirange", "int8multirange", "nummultirange"], "{[1,2)}|{[1,3)}|{}"),
    **dict.fromkeys(["daterange", "tsrange", "tstzrange"], "[2024-01-01,)|[2024-01-02,)|empty"),
    **dict.fromkeys(["datemultirange", "tsmultirange", "tstzmultirange"], "{[2024-01-01,)}|{(,)}|{}"),
    **dict.fromkeys(["lseg", "box", "path", "polygon", "line"], "((0,0),(1,1))|((0,0),(1,2))"),
    **dict.fromkeys(["point", "tid"], "(0,1)|(1,0)"),
    **dict.fromkeys(["pg_snapshot", "txid_snapshot"], "10:20:|10:21:"),
    **dict.fromkeys(["tsvector", "tsquery"], "a|b"),
    **dict.fromkeys(["regproc", "regprocedure", "regoper", "regoperator", "regclass", "regtype"], "1|2"),
    **dict.fromkeys(["regcollation", "regrole", "regnamespace", "regconfig", "regdictionary"], "1|2"),
    "bytea": r"\x20|\x31||\x3120|\xff|NA",
    "inet": "10.100.200.250|10.100.200.109|10.100.200.110|10.100.200.132",
    "cidr": "10.0.0.0/8|10.0.0.0/9|::1",
    "macaddr": "00:00:00:00:00:20|00:00:00:00:00:09",
    "macaddr8": "00:00:00:00:00:00:00:20|00:00:00:00:00:00:00:09",
    "pg_lsn": "1/2|1/20",
    "jsonb": JSON,
    "jsonpath": "$.a|$.b",
    "xml": "<a/>|<b/>",
    "circle": "<(0,0),1>|<(0,0),2>",
    "aclitem": "me=r/me|me=w/me",
}
# Only the server makes values of these.
POSTGRESQL_INTERNAL = {"gtsvector", "pg_node_tree", "pg_ndistinct", "pg_dependencies", "pg_mcv_list"}
DUCKDB_ORDERED = SHARED | {
    "tinyint": NUMBERS,
    **dict.fromkeys(["utinyint", "usmallint", "uinteger"], "255|100|9"),
    "ubigint": f"{2**64 - 1}|100|{2**64 - 2}",
    "hugeint": f"{2**127 - 1}|100|{-(2**126)}",
    "uhugeint": f"{2**128 - 1}|100|9",
    "bignum": f"{10**50}|100|-9",
    **dict.fromkeys(["timestamp_s", "timestamp_ms"], MOMENTS),
    **dict.fromkeys(["timestamp_ns", "timestamptz_ns"], "infinity|2024-02-29 10:00:00|-infinity|2024-02-29"),
    "time_ns": "10:00:00.000000001|10:00:00|00:00:00|24:00:00",
}
DUCKDB_LABELS = SHARED_LABELS | {
    "blob": r" |1||1 |\xFF|\x5Cxff|NA",
    "bit": "1|01|001",
    "enum('b', 'a')": "a|b",
    "geometry": "POINT (0 1)|POINT (1 0)",
    "variant": "a|b",
}
DUCKDB_NESTED = {"ARRAY", "LIST", "MAP", "STRUCT", "TUPLE", "UNION"}
CASES = [
    (system, name, values, is_ordered)
    for system, ordered, labels in [
        ("server", POSTGRESQL_ORDERED, POSTGRESQL_LABELS),
        ("duck", DUCKDB_ORDERED, DUCKDB_LABELS),
    ]
    for is_ordered, types in [(True, ordered), (False, labels)]
    for name, values in types.items()
]


@pytest.fixture(scope="module")
def duck(tmp_path_factory):
    duckdb.connect(path := tmp_path_factory.mktemp("duck") / "d.duckdb").close()
    return path


@contextmanager
def asking(database):
    """Gives a function from a query to its first column."""
    is_server = isinstance(database, str)
    with (
        dbapi.connect(database, autocommit=True) if is_server else duckdb.connect() as connection,
        connection.cursor() as cursor,
    ):

        def ask(query):
            cursor.execute(query)
            return [row[0] for row in cursor.fetchall()]

        ask("SELECT set_config('TimeZone', 'UTC', false)" if is_server else "SET TimeZone = 'UTC'")
        yield ask


@pytest.mark.parametrize(
    ("system", "name", "values", "is_ordered"), CASES, ids=[f"{c[0]}-{c[1]}" for c in CASES]
)
def test_a_type_agrees_with_its_database(request, system, name, values, is_ordered):
    database, texts = request.getfixturevalue(system), list(map(quoted, values.split("|")))
    literals = [*texts, texts[0], "NULL"]
    rows = ", ".join(f"({row}, {text}::{name})" for row, text in enumerate(literals))
    query = f"SELECT * FROM (VALUES {rows}) t(i, x)"
    found = values_of(database, "x", query=query)
    # Some types have no equality, but all of them print.
    compared = "x" if is_ordered else "concat(x)"
    with asking(database) as ask:
        present = f"FROM ({query}) t WHERE i < {len(literals) - 1}"
        assert found.null_count() == 1
        assert [found.drop_nulls().n_unique()] == ask(f"SELECT count(DISTINCT {compared}) {present}")
        if is_ordered:
            ranks = ask(f"SELECT dense_rank() OVER (ORDER BY x) {present} ORDER BY i")
            assert found.drop_nulls().rank("dense").to_list() == ranks
            literal = texts[1].strip("'") if found.dtype.is_numeric() else texts[1]
            condition = {"interval": f"x >= INTERVAL {literal}", "timetz": "x >= '10:00:00'"}.get(
                name, f"x >= {literal}"
            )
            expected = ask(f"SELECT i {present} AND x >= {texts[1]}::{name} ORDER BY i")
        else:
            [printed] = ask(f"SELECT concat(x) {present} AND i = 1")
            literal = "false" if name == "bool" else printed if name in ("xid", "cid") else quoted(printed)
            condition = f"x <> {literal}"
            expected = ask(f"SELECT i {present} AND concat(x) <> {quoted(printed)} ORDER BY i")
    assert values_of(database, "i", query=query, where=condition).to_list() == expected


def test_no_type_of_postgresql_is_left_out(server):  # noqa: F811
    tried = ", ".join(f"{quoted(name)}::regtype" for name in POSTGRESQL_ORDERED | POSTGRESQL_LABELS)
    with asking(server) as ask:
        others = ask(
            "SELECT typname::text FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype "
            f"IN ('b', 'r', 'm') AND typcategory <> 'A' AND typname !~ '^pg_brin' AND oid NOT IN ({tried})"
        )
    assert set(others) == POSTGRESQL_INTERNAL


def test_no_type_of_duckdb_is_left_out(duck):
    with asking(duck) as ask:
        known = set(ask("SELECT logical_type FROM duckdb_types()"))
    tried = {
        duckdb.sql(f"SELECT NULL::{name}").types[0].id.upper() for name in DUCKDB_ORDERED | DUCKDB_LABELS
    }
    assert known - tried == {*DUCKDB_NESTED, "NULL", "TYPE"}


def test_the_extremes_of_every_duckdb_type(gcor, duck):
    outcome = gcor("report", duck, "--query", "FROM test_all_types()")
    assert outcome.code == 0 and "panic" not in outcome.err, outcome.err


def test_arrays_are_nested(server):  # noqa: F811
    # The driver does not know arrays of these as arrays, and so they come as their text.
    names = [
        name for name in POSTGRESQL_ORDERED | POSTGRESQL_LABELS if not name.endswith(("range", "aclitem"))
    ]
    arrays = ", ".join(f"'{{}}'::{name}[]" for name in names)
    assert set(gcor_cli.columns(server, query=f"SELECT {arrays}").table["status"]) == {"nested"}


def test_a_record_comes_as_its_text(server):  # noqa: F811
    assert values_of(server, "x", query="SELECT (1, NULL) AS x").to_list() == ["(1,)"]


@pytest.mark.parametrize("key", ["md5(i::text)::uuid", "('10.0.0.' || i)::inet", "int4send(i)"])
def test_a_key_is_unique(gcor, server, key):  # noqa: F811
    query = f"SELECT {key} AS k, i % 2 AS a, i % 3 AS b FROM generate_series(1, 250) i"
    assert gcor("check", server, "--query", query, "--unique", "k").code == 0


@pytest.mark.parametrize("command", [["report"], ["baseline"], ["columns"], ["explain", "x", "i"]])
@pytest.mark.parametrize("name", ["date", "timestamptz"])
@pytest.mark.parametrize("system", ["server", "duck"])
def test_infinity_can_be_shown(gcor, request, system, name, command):
    rows = ", ".join(f"({row}, '{day}'::{name})" for row, day in enumerate(DAYS.split("|") * 9))
    query = f"SELECT * FROM (VALUES {rows}) t(i, x)"
    outcome = gcor(command[0], request.getfixturevalue(system), *command[1:], "--query", query)
    assert outcome.code == 0, outcome.err
