"""A table or a query in SQLite, DuckDB or PostgreSQL. Nothing here can write to the database."""

from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources.files import File
lazy from gcor_cli.read.sources import drivers

NAME = "a database"
SIGNATURES: tuple[bytes, ...] = (b"SQLite format 3\0",)
EXTENSIONS: tuple[str, ...] = (".sqlite", ".sqlite3", ".duckdb")


def is_server(file: File) -> bool:
    return file.scheme in ("postgresql", "postgres")


def is_duckdb(start: bytes) -> bool:
    # After a checksum, and before a version number.
    return start[8:12] == b"DUCK" and start[14:20] == bytes(6)


def read(file: File, workspace: Workspace, cutoff: Cutoff | None = None) -> Sheet:
    if is_server(file):
        return drivers.read_postgresql(file, workspace, cutoff)
    return (drivers.read_duckdb if is_duckdb(file.start) else drivers.read_sqlite)(file, workspace, cutoff)
