"""JSON Lines."""

import glob

import polars as pl

from gcor_cli.core.errors import GcorError
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.sources.files import File

NAME = "JSON Lines"
SIGNATURES: tuple[bytes, ...] = (b'{"',)
EXTENSIONS: tuple[str, ...] = (".jsonl", ".ndjson", ".json")


def read(file: File, workspace: Workspace) -> Sheet:
    if file.first_bytes().startswith((b"[", b"{\n", b"{\r")):
        raise GcorError(
            f"{file.label} is one JSON document, and a table needs a record on each line: jq -c '.[]'"
        )
    path = file.in_utf8(workspace.reading, workspace.scratch)
    # This reader expands globs in a path, and cannot be told not to.
    scan = pl.scan_ndjson(glob.escape(str(path)), infer_schema_length=None)
    return Sheet.of(workspace.parser_for(path)(scan), file.label)
