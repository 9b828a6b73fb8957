"""Arrow IPC, as a file or a stream."""

import polars as pl
lazy from pyarrow import OSFile, ipc, types

from gcor_cli.read.body import Scan
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.frames import as_frames, from_batches
lazy from gcor_cli.read.sources.arrow_types import is_plain

NAME = "Arrow"
SIGNATURES: tuple[bytes, ...] = (b"ARROW1\0", b"\xff\xff\xff\xff")
EXTENSIONS: tuple[str, ...] = (".arrow", ".arrows", ".feather", ".ipc")


def read(file: File, workspace: Workspace) -> Sheet:
    with OSFile(str(file.path)) as content:
        if not file.start.startswith(b"ARROW1"):
            return from_batches(file.label, ipc.open_stream(content), workspace)
        reader = ipc.open_file(content)
        names = reader.schema.names
        if len(set(names)) == len(names) and all(
            is_plain(dtype) and not types.is_nested(dtype) for dtype in reader.schema.types
        ):
            scan = pl.scan_ipc(file.path, glob=False, hive_partitioning=False)
            return Sheet.of(file.label, names, Scan(scan, scan.select(pl.len()).collect().item()))
        batches = map(reader.get_batch, range(reader.num_record_batches))
        return Sheet.of(file.label, names, workspace.gathered(as_frames(file.label, batches, workspace)))
