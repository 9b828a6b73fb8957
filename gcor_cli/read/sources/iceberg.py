"""Iceberg, from the metadata file that names its current snapshot."""

from dataclasses import replace

import polars as pl
from pyiceberg.catalog.noop import NoopCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyiceberg.table import StaticTable
from pyiceberg.table.metadata import TableMetadataUtil
from pyiceberg.types import UUIDType

from gcor_cli.core.names import quoted
from gcor_cli.read.binary import as_uuid
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.frames import from_query
from gcor_cli.read.sources.remote import bucket_settings


def read(file: File, workspace: Workspace, cutoff: Cutoff | None) -> Sheet:
    path = replace(file, lake=None).readable(workspace.scratch).path
    metadata = TableMetadataUtil.parse_raw(path.read_text(encoding="utf-8"))
    properties = _s3_properties(metadata.location)
    table = StaticTable(("lake",), metadata, str(path), PyArrowFileIO(properties), NoopCatalog("none"))
    query = pl.scan_iceberg(table)
    schema = query.collect_schema()
    if cutoff and (at := cutoff.position_in(schema)) is not None:
        name = schema.names()[at]
        if wanted := cutoff.as_sql(quoted(name, '"'), schema[name]):
            query = query.sql(f"SELECT * FROM self WHERE {wanted}")
    fields = enumerate(table.schema().fields)
    query = query.with_columns(as_uuid(pl.nth(at)) for at, field in fields if field.field_type == UUIDType())
    return from_query(file.label, query, workspace)


def _s3_properties(location: str) -> dict[str, str]:
    """pyiceberg reads none of AWS's variables but the credentials."""
    scheme, _, rest = location.partition("://")
    if scheme not in ("s3", "s3a", "s3n"):
        return {}
    endpoint, region, is_public = bucket_settings(f"s3://{rest}")
    properties = {"s3.endpoint": endpoint, "s3.region": region, "s3.anonymous": "true" if is_public else None}
    return {name: value for name, value in properties.items() if value}
