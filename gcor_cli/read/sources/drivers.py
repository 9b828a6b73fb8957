"""What differs between databases: how each is opened read-only, lists its tables, and streams rows."""

import os
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from importlib import import_module
from typing import Any
from urllib.parse import quote, unquote

import polars as pl

from gcor_cli.core.errors import GcorError, missing_extra, split_credentials
from gcor_cli.core.names import listed, quoted
from gcor_cli.read.batches import batch_bytes, from_objects
from gcor_cli.read.body import side_by_side
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources import sql
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.frames import from_batches

PATIENCE_SECONDS = 30
DUCKDB_ROWS = 2048
DUCKDB_LEAST_BYTES = 2**26

# Each gives a table's schema, its name, and whether the name alone finds it.
SQLITE_TABLES = """
    SELECT 'main', name, 1 FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'
"""
DUCKDB_TABLES = "SELECT table_schema, table_name, table_schema = 'main' FROM information_schema.tables"
POSTGRESQL_TABLES = """
    SELECT nspname::text, relname::text, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$)'
"""


def read_sqlite(file: File, workspace: Workspace, cutoff: Cutoff | None) -> Sheet:
    """Through Python's own driver, since a SQLite column may hold values of any mixture of types."""
    with closing(
        sqlite3.connect(f"{file.path.as_uri()}?mode=ro", timeout=PATIENCE_SECONDS, uri=True)
    ) as connection:
        # Even a read-only connection could attach another file, or vacuum into one.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        statement = _statement(file, workspace, connection.execute(SQLITE_TABLES).fetchall())
        if cutoff:
            # A statement that cannot go in brackets, such as a PRAGMA, is run as it is.
            with suppress(sqlite3.OperationalError):
                columns = connection.execute(f"SELECT * FROM ({statement}) LIMIT 0").description
                statement = sql.for_sqlite(statement, [column[0] for column in columns], cutoff)
        cursor = connection.execute(statement)
        names = [column[0] for column in cursor.description or ()]
        return Sheet.of(
            file.label, names, workspace.gathered(_frames(cursor, batch_bytes(workspace.executor)))
        )


def read_duckdb(file: File, workspace: Workspace, cutoff: Cutoff | None) -> Sheet:
    budget = workspace.executor.budget
    settings = {
        "memory_limit": f"{max(budget.working * budget.workers // 2, DUCKDB_LEAST_BYTES)}B",
        "threads": budget.workers,
        "temp_directory": str(workspace.scratch.new_path()),
        "autoinstall_known_extensions": False,
    }
    with _driver("duckdb").connect(str(file.path), read_only=True, config=settings) as connection:
        # A query, or a view that someone else wrote, sees only this file.
        connection.execute("SET enable_external_access = false; SET lock_configuration = true")
        statement = _statement(file, workspace, connection.execute(DUCKDB_TABLES).fetchall())
        if (result := connection.sql(statement)) is None:
            raise GcorError("`query` must be a statement that gives rows, such as SELECT.")
        return from_batches(
            file.label, sql.for_duckdb(result, cutoff).to_arrow_reader(DUCKDB_ROWS), workspace
        )


def read_postgresql(file: File, workspace: Workspace, cutoff: Cutoff | None) -> Sheet:
    driver = _driver("adbc_driver_postgresql.dbapi")
    with driver.connect(_libpq_url(file.location)) as connection, connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ ONLY")
        cursor.execute(POSTGRESQL_TABLES)
        statement = _statement(file, workspace, cursor.fetchall())
        statement = sql.for_postgresql(statement, cursor.adbc_execute_schema(statement), cutoff)
        size = {"adbc.postgresql.batch_size_hint_bytes": str(batch_bytes(workspace.executor))}
        cursor.adbc_statement.set_options(**size)
        cursor.execute(statement)
        return from_batches(file.label, cursor.fetch_record_batch(), workspace)


def _driver(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise missing_extra("Reading this database", "sql") from error


def _statement(file: File, workspace: Workspace, tables: Sequence[tuple[str, str, bool]]) -> str:
    """The user's query; or all of the named table, or of the only one. A name is looked up, and never run."""
    wanted = workspace.reading.table
    if workspace.reading.query:
        return sql.enclosable(workspace.reading.query)
    found = [
        (schema, name)
        for schema, name, is_visible in tables
        if wanted in (None, f"{schema}.{name}") or (is_visible and wanted == name)
    ]
    if len(found) == 1:
        return "SELECT * FROM " + ".".join(quoted(part, '"') for part in found[0])
    if not tables:
        raise GcorError(f"{file.label} has no tables.")
    known = listed(
        sorted(name if is_visible else f"{schema}.{name}" for schema, name, is_visible in tables), 12
    )
    if wanted is None:
        raise GcorError(f"{file.label} has the tables {known}. Choose with `table`, or use `query`.")
    raise GcorError(f"`table`: {file.label} has no table {wanted!r}. Its tables are {known}.")


def _frames(rows: Iterable[tuple[Any, ...]], limit: int) -> Iterator[pl.DataFrame]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + sum(map(sys.getsizeof, row))) > 2 * limit:
            yield _frame(batch)
            batch, size = [], 0
    yield _frame(batch)


def _frame(rows: Sequence[tuple[Any, ...]]) -> pl.DataFrame:
    return side_by_side([from_objects(values) for values in zip(*rows, strict=True)])


def _libpq_url(url: str) -> str:
    """With every part escaped, since libpq's errors quote what it cannot parse. And with a timeout."""
    address, user, password = split_credentials(url)
    scheme, _, rest = address.partition("://")
    place, _, query = rest.partition("?")
    parameters = {} if "PGCONNECT_TIMEOUT" in os.environ else {"connect_timeout": str(PATIENCE_SECONDS)}
    parameters |= {name: value for name, value in (("user", user), ("password", password)) if value}
    for name, has_value, value in (pair.partition("=") for pair in query.split("&") if pair):
        if not has_value:
            raise GcorError("A postgresql:// URL takes name=value after ?. Write & in a value as %26.")
        parameters[name] = unquote(value)
    escaped = "&".join(f"{name}={quote(value, safe='')}" for name, value in parameters.items())
    return f"{scheme.lower()}://{place}?{escaped}"
