"""Arrow IPC, as a file or a stream."""

import polars as pl

from gcor_cli.read.sheet import Sheet, Workspace, scanned
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.frames import from_arrow

NAME = "Arrow"
SIGNATURES: tuple[bytes, ...] = (b"ARROW1\0", b"\xff\xff\xff\xff")
EXTENSIONS: tuple[str, ...] = (".arrow", ".arrows", ".feather", ".ipc")


def read(file: File, workspace: Workspace) -> Sheet:
    def by_pyarrow() -> Sheet:
        from pyarrow import ipc

        table = (ipc.open_stream if is_stream else ipc.open_file)(file.path).read_all()
        return from_arrow(file.label, zip(table.column_names, table.columns, strict=True))

    if is_stream := not (file.is_url or file.first_bytes().startswith(b"ARROW1")):
        return by_pyarrow()
    scan = pl.scan_ipc(file.location, glob=file.is_glob, hive_partitioning=None if file.is_url else False)
    return scanned(scan, file.label, None if file.is_url else by_pyarrow)
