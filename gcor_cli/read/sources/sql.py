"""The SQL that goes around a table or a query: for types that do not travel well, and for a cutoff."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl
lazy from pyarrow import types

from gcor_cli.core.names import quoted
from gcor_cli.read.since import Cutoff

TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|`[^`]*`"""
    r"|(?P<tag>\$\w*\$).*?(?P=tag)|[\w$]+|\S",
    re.DOTALL,
)

# In each of these, {0} is the column.
FINITE = "CASE {0} WHEN 'infinity' THEN '10000-01-01' WHEN '-infinity' THEN '4713-01-01 (BC)' ELSE {0} END"
WITHIN_DAY = "CASE {0} WHEN '24:00:00' THEN '23:59:59.999999' ELSE {0} END"
IN_UTC = "timezone('UTC', {0})::time"
# As the server prints it, but in bytes: as text, the address 10.100.200.250 could be taken for a number.
POSTGRESQL_PRINTED = "CASE num_nulls({0}) WHEN 0 THEN convert_to(concat({0}), 'UTF8') END"
POSTGRESQL_CASTS = {
    **dict.fromkeys(["date", "timestamp", "timestamptz"], FINITE),
    **dict.fromkeys(["xid", "xid8", "cid"], "{0}::text::numeric"),
    "time": WITHIN_DAY,
    "timetz": IN_UTC,
    "money": "{0}::numeric",
    "numeric": "{0}",
    "oid": "{0}::int8",
    **dict.fromkeys(["regproc", "record"], POSTGRESQL_PRINTED),
    "bytea": "chr(92) || 'x' || encode({0}, 'hex')",
}
# These travel as numbers or text, but do not compare with them.
POSTGRESQL_INCOMPARABLE = ("money", "oid", "regproc", "char", "refcursor")
DUCKDB_CASTS = {
    **dict.fromkeys(["date", "timestamp", "timestamp with time zone"], FINITE),
    **dict.fromkeys(["timestamp_s", "timestamp_ms"], FINITE.format("{0}::timestamp")),
    **dict.fromkeys(["hugeint", "uhugeint", "bignum", "variant"], "{0}::varchar"),
    **dict.fromkeys(["bit", "geometry"], "encode({0}::varchar)"),
    "time": WITHIN_DAY,
    "time_ns": WITHIN_DAY.replace(".999999", ".999999999"),
    "time with time zone": IN_UTC,
}


def enclosable(query: str) -> str:
    """Without its closing semicolons, and with a last comment ended, so that it can go in brackets."""
    end = None
    for token in TOKEN.finditer(query):
        if token[0] == ";":
            end = token.start() if end is None else end
        elif not token["comment"]:
            end = None
    return query[:end] + "\n"


def for_postgresql(statement: str, schema: Any, cutoff: Cutoff | None) -> str:
    if not schema.names:
        return statement
    aliases = [f"c{at}" for at in range(len(schema))]
    casts, dtypes = [], []
    for field in schema:
        kind = (field.metadata or {}).get(b"POSTGRESQL:type", b"").decode()
        is_opaque = getattr(field.type, "extension_name", None) == "arrow.opaque"
        casts.append(POSTGRESQL_CASTS.get(kind, POSTGRESQL_PRINTED if is_opaque else "{0}"))
        dtypes.append(pl.Null() if kind in POSTGRESQL_INCOMPARABLE else _compared_as(field.type))
    wanted = _condition(cutoff, schema.names, aliases, dtypes, 'COLLATE "C"') or "true"
    listed = _listed(casts, aliases, schema.names)
    return f"SELECT {listed} FROM ({statement}) t({', '.join(aliases)}) WHERE {wanted}"


def for_duckdb(relation: Any, cutoff: Cutoff | None) -> Any:
    names, kinds = relation.columns, [dtype.id for dtype in relation.types]
    columns = [f"c{at}" for at in range(len(names))]
    relation = relation.project(", ".join(f"#{at + 1} AS c{at}" for at in range(len(names))))
    if cutoff and (at := cutoff.position_in(names)) is not None and kinds[at] not in ("uuid", "variant"):
        dtype = relation.project(columns[at]).limit(0).to_arrow_table().schema.types[0]
        if wanted := cutoff.as_sql(columns[at], _compared_as(dtype), 'COLLATE "binary"'):
            relation = relation.filter(wanted)
    return relation.project(_listed([DUCKDB_CASTS.get(kind, "{0}") for kind in kinds], columns, names))


def for_sqlite(statement: str, names: Sequence[str], cutoff: Cutoff) -> str:
    """A column may hold any type. Numbers sort below text, and either condition keeps the other kind."""
    # In brackets, a repeated name would gain a colon and a number.
    if (at := cutoff.position_in(names)) is None or any(re.search(r":\d+$", name) for name in names):
        return statement
    column = quoted(names[at], '"')
    if isinstance(cutoff.start, int):
        return f"SELECT * FROM ({statement}) WHERE {column} >= {cutoff.start} OR {column} >= ''"
    wanted = cutoff.as_sql(column, pl.String(), "COLLATE BINARY")
    return f"SELECT * FROM ({statement}) WHERE {wanted}" if wanted else statement


def for_delta(table: str, schema: Any, cutoff: Cutoff | None) -> str:
    columns = [quoted(name, '"') for name in schema.names]
    wanted = _condition(cutoff, schema.names, columns, list(map(_compared_as, schema.types)))
    return f"SELECT * FROM {table} WHERE {wanted or 'true'}"


def _condition(
    cutoff: Cutoff | None,
    names: Sequence[str],
    columns: Sequence[str],
    dtypes: Sequence[pl.DataType],
    collation: str = "",
) -> str | None:
    if cutoff is None or (at := cutoff.position_in(names)) is None:
        return None
    return cutoff.as_sql(columns[at], dtypes[at], collation)


def _compared_as(dtype: Any) -> pl.DataType:
    """As much of an Arrow type as a cutoff needs to know."""
    if types.is_timestamp(dtype):
        return pl.Datetime(time_zone=dtype.tz and "UTC")
    if types.is_date(dtype):
        return pl.Date()
    if types.is_string(dtype) or types.is_large_string(dtype) or types.is_string_view(dtype):
        return pl.String()
    is_number = types.is_integer(dtype) or types.is_floating(dtype) or types.is_decimal(dtype)
    return pl.Float64() if is_number or getattr(dtype, "type_name", None) == "numeric" else pl.Null()


def _listed(casts: Sequence[str], columns: Sequence[str], names: Sequence[str]) -> str:
    return ", ".join(
        f"{cast.format(column)} AS {quoted(name, '"')}"
        for cast, column, name in zip(casts, columns, names, strict=True)
    )
