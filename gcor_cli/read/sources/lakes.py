"""Delta Lake and Iceberg. Their folders keep superseded files, so only their logs say which rows count."""

import os
from glob import escape
from importlib.util import find_spec

from gcor_cli.core.errors import GcorError, missing_extra
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources.files import File
lazy from gcor_cli.read.sources import delta, iceberg
lazy from gcor_cli.read.sources.finding import Storage

NAME = "a lake table"
SIGNATURES: tuple[bytes, ...] = ()
EXTENSIONS: tuple[str, ...] = ()
ICEBERG_METADATA = ".metadata.json"
REMEDIES = {
    "Delta": "Name that folder itself, and choose rows with `where`.",
    "Iceberg": f"Name its current metadata/*{ICEBERG_METADATA} file, which its catalog knows.",
    "Hudi": "gcor does not read Hudi. Export a snapshot as Parquet.",
}


def read(file: File, workspace: Workspace, cutoff: Cutoff | None = None) -> Sheet:
    package, extra = ("deltalake", "delta") if file.lake == "Delta" else ("pyiceberg", "iceberg")
    if find_spec(package) is None:
        raise missing_extra(f"The {file.lake} table {file.label}", extra)
    return (delta.read if file.lake == "Delta" else iceberg.read)(file, workspace, cutoff)


def format_of(folder: str, storage: Storage) -> str | None:
    def inside(name: str) -> str:
        return f"{folder.rstrip('/' + os.sep)}/{name}"

    if storage.is_folder(inside("_delta_log")):
        return "Delta"
    if storage.is_folder(inside(".hoodie")):
        return "Hudi"
    if storage.is_folder(inside("metadata")) and storage.matching(
        f"{escape(inside('metadata'))}/*{ICEBERG_METADATA}*"
    ):
        return "Iceberg"
    return None


def refuse_parts_of(folder: str, storage: Storage) -> None:
    if lake := format_of(folder, storage):
        raise GcorError(
            f"The files in {folder} belong to {'an' if lake == 'Iceberg' else 'a'} {lake} table, "
            f"and may hold rows that were deleted or replaced. {REMEDIES[lake]}"
        )
