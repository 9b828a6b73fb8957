"""What Delta and Iceberg tables may hold, and where they may lie."""

import gzip
import json
import struct
from base64 import z85encode
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import write_deltalake
from pyarrow import parquet
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import PyArrowFileIO
from pyroaring import BitMap64
from test_places import bucket  # noqa: F401
from test_stored_types import MOMENTS, UUIDS, values_of, write_int96

from gcor_cli.core.errors import GcorError, NoRowsError

NUMBERS = pa.table({"x": [1, 2, 3]})


def write_log(folder, protocol, kind="long", field=None, configuration=None, added=None):
    """Makes a Delta table of `0.parquet`, as other engines than deltalake do."""
    fields = [{"name": "x", "type": kind, "nullable": True, "metadata": field or {}}]
    description = {
        "id": "1",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": [],
        "configuration": configuration or {},
    }
    size = (folder / "0.parquet").stat().st_size
    file = {
        "path": "0.parquet",
        "partitionValues": {},
        "size": size,
        "modificationTime": 0,
        "dataChange": True,
    }
    actions = [{"protocol": protocol}, {"metaData": description}, {"add": file | (added or {})}]
    (folder / "_delta_log").mkdir()
    (folder / "_delta_log" / f"{0:020}.json").write_text("\n".join(map(json.dumps, actions)))


def needing(*features):
    return {
        "minReaderVersion": 3,
        "minWriterVersion": 7,
        "readerFeatures": features,
        "writerFeatures": features,
    }


@contextmanager
def iceberg_table(warehouse, schema, **properties):
    with SqlCatalog("c", uri="sqlite:///:memory:", warehouse=warehouse, **properties) as catalog:
        catalog.create_namespace("n")
        yield catalog.create_table("n.t", schema)


class BucketInFolder(PyArrowFileIO):
    """Writes where the stand-in for S3 reads."""

    @staticmethod
    def parse_location(location, properties):
        return "file", "", location.replace("s3://bucket", properties["folder"])


@pytest.mark.parametrize("feature", ["v2Checkpoint", "vacuumProtocolCheck"])
def test_delta_features(tmp_path, feature):
    parquet.write_table(NUMBERS, tmp_path / "0.parquet")
    write_log(tmp_path, needing(feature))
    assert values_of(tmp_path, "x").to_list() == [1, 2, 3]


@pytest.mark.parametrize(
    "protocol", [{"minReaderVersion": 2, "minWriterVersion": 5}, needing("columnMapping")]
)
def test_a_renamed_delta_column(tmp_path, protocol):
    parquet.write_table(NUMBERS.rename_columns(["col-1"]), tmp_path / "0.parquet")
    field = {"delta.columnMapping.id": 1, "delta.columnMapping.physicalName": "col-1"}
    configuration = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "1"}
    write_log(tmp_path, protocol, field=field, configuration=configuration)
    assert values_of(tmp_path, "x").to_list() == [1, 2, 3]


def test_rows_that_a_deletion_vector_removes(tmp_path):
    parquet.write_table(NUMBERS, tmp_path / "0.parquet")
    bitmap = struct.pack("<I", 1681511377) + BitMap64([1]).serialize()
    inline = z85encode(bitmap + bytes(-len(bitmap) % 4)).decode()
    vector = {"storageType": "i", "pathOrInlineDv": inline, "sizeInBytes": len(bitmap), "cardinality": 1}
    write_log(
        tmp_path, needing("deletionVectors"), added={"deletionVector": vector, "stats": '{"numRecords":3}'}
    )
    assert values_of(tmp_path, "x").to_list() == [1, 3]


def test_int96_in_delta(tmp_path):
    write_int96(tmp_path / "0.parquet")
    write_log(tmp_path, {"minReaderVersion": 1, "minWriterVersion": 2}, "timestamp")
    assert values_of(tmp_path, "x").to_list() == MOMENTS


def test_int96_in_a_bucket(bucket, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr("gcor_cli.read.sources.parquet.RANGED_BYTES", 0)
    write_int96(tmp_path / "t.parquet")
    assert values_of("s3://bucket/t.parquet", "x").to_list() == MOMENTS


def test_delta_gives_its_rows_in_one_order(tmp_path):
    write_deltalake(tmp_path, pa.table({"x": range(400), "p": [*range(20)] * 20}), partition_by=["p"])
    assert len({tuple(values_of(tmp_path, "x", sample=9)) for _ in range(5)}) == 1


def test_an_empty_lake_has_no_rows(tmp_path):
    write_deltalake(tmp_path / "delta", NUMBERS.slice(0, 0))
    with iceberg_table(tmp_path.as_uri(), NUMBERS.schema) as table:
        for data in (tmp_path / "delta", table.metadata_location):
            with pytest.raises(NoRowsError):
                values_of(data, "x")


@pytest.mark.parametrize("name", ["v1.gz.metadata.json", "v1.metadata.json.gz"])
def test_iceberg_by_a_file_url_and_gzipped(tmp_path, name):
    with iceberg_table(tmp_path.as_uri(), NUMBERS.schema) as table:
        table.append(NUMBERS)
    plain = Path.from_uri(table.metadata_location)
    (packed := plain.with_name(name)).write_bytes(gzip.compress(plain.read_bytes()))
    for data in (table.metadata_location, f"file:{plain}", packed):
        assert values_of(data, "x").to_list() == [1, 2, 3]


@pytest.mark.parametrize("spoilt", [0, 1])
def test_a_damaged_file_is_not_the_end_of_a_lake(tmp_path, spoilt):
    with iceberg_table(tmp_path.as_uri(), NUMBERS.schema) as table:
        table.append(NUMBERS)
        table.append(NUMBERS)
    sorted(tmp_path.rglob("*.parquet"))[spoilt].write_bytes(b"spoilt")
    with pytest.raises(GcorError, match="Cannot read"):
        values_of(table.metadata_location, "x")


def test_a_uuid_in_iceberg(tmp_path):
    keys = pa.table({"x": pa.array([key.bytes for key in UUIDS], pa.uuid())})
    with iceberg_table(tmp_path.as_uri(), keys.schema) as table:
        table.append(keys)
    found = values_of(table.metadata_location, "x", where=f"x <> '{UUIDS[0]}'")
    assert found.to_list() == list(map(str, UUIDS[1:]))


@pytest.mark.parametrize("is_public", [False, True])
def test_iceberg_follows_the_s3_settings(bucket, tmp_path, monkeypatch, is_public):  # noqa: F811
    properties = {"py-io-impl": f"{__name__}.BucketInFolder", "folder": str(tmp_path)}
    with iceberg_table("s3://bucket", NUMBERS.schema, **properties) as table:
        table.append(NUMBERS)
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", str(is_public).lower())
    assert values_of(table.metadata_location, "x").to_list() == [1, 2, 3]
    assert {signature is None for _, signature in bucket.requests} == {is_public}
