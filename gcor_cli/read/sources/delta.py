"""Delta Lake, through deltalake's own query engine. polars refuses a table once a column was renamed."""

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder

from gcor_cli.read.batches import batch_rows
from gcor_cli.read.sheet import Sheet, Workspace
from gcor_cli.read.since import Cutoff
from gcor_cli.read.sources import sql
from gcor_cli.read.sources.files import File
from gcor_cli.read.sources.frames import TEXT_BYTES, from_batches

MOST_BATCH_ROWS = 2**13


def read(file: File, workspace: Workspace, cutoff: Cutoff | None) -> Sheet:
    table = DeltaTable(file.location if file.is_url else file.path)
    schema = pa.schema(table.schema().to_arrow())
    rows = batch_rows(workspace.executor, len(schema), TEXT_BYTES * schema.types.count(pa.string()))
    settings = {
        "datafusion.execution.batch_size": str(min(rows, MOST_BATCH_ROWS)),
        # One stream gives the rows in the same order each time, which a seeded sample needs.
        "datafusion.execution.target_partitions": "1",
    }
    batches = QueryBuilder(settings).register("lake", table).execute(sql.for_delta("lake", schema, cutoff))
    return from_batches(file.label, pa.RecordBatchReader.from_stream(batches), workspace)
