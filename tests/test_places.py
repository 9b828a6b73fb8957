"""Folders, lakes and URLs. A folder follows the same rules on a disk and in a bucket."""

import os
import shutil
from urllib.parse import quote

import numpy as np
import polars as pl
import pytest
from conftest import BIKES
from deltalake import DeltaTable, write_deltalake
from servers import PASSWORD, S3, Web, serving
from test_read_sources import TABLE, WRITERS, assert_same_scores

import gcor_cli
from gcor_cli.core.errors import redacted_url

WRONG = TABLE.with_columns(pl.col("hires").shuffle(1))


@pytest.fixture
def bucket(monkeypatch, tmp_path):
    with serving(S3, tmp_path) as server:
        # With these set, no client looks anywhere else for a region or for credentials.
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        for name, value in {
            "ACCESS_KEY_ID": "id",
            "SECRET_ACCESS_KEY": "hunter2",
            "REGION": "us-east-1",
            "ENDPOINT_URL": f"http://{server.address}",
            "ALLOW_HTTP": "true",
            "EC2_METADATA_DISABLED": "true",
        }.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        monkeypatch.setenv("no_proxy", "*")
        yield server


@pytest.fixture
def web(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "*")
    shutil.copy(BIKES, tmp_path / "t.csv")
    with serving(Web, tmp_path) as server:
        yield server


@pytest.fixture(params=["disk", "bucket"])
def root(request, tmp_path):
    """What `tmp_path` is called."""
    if request.param == "disk":
        return str(tmp_path)
    request.getfixturevalue("bucket")
    return "s3://bucket"


def partitioned(folder, name, table=TABLE):
    for (operator,), part in table.partition_by("operator", as_dict=True, include_key=False).items():
        (path := folder / f"operator={quote(operator)}").mkdir(parents=True, exist_ok=True)
        part.write_parquet(path / name)


def test_files_match_by_name_and_not_by_position(root, write):
    write(TABLE[:300].write_csv(), "t/a.csv")
    write(TABLE[300:].select(reversed(TABLE.columns)).write_csv(), "t/b.csv")
    for name in ("t", "t/", "t/*.csv", "t/?.csv", "*/[ab].csv"):
        assert_same_scores(f"{root}/{name}")


@pytest.mark.parametrize("name", ["t", "t/*", "t/*/*", "t/**/*.parquet", "t/**"])
def test_a_job_s_leftovers_are_no_rows(root, tmp_path, write, name):
    partitioned(tmp_path / "t", "part-0.parquet")
    partitioned(tmp_path / "t" / "_temporary", "part-0.parquet", WRONG)
    for leftover in ("_SUCCESS", "operator=x/part-1.parquet", "operator=x/.part-1.parquet.crc"):
        write("crc" if leftover.endswith("crc") else "", f"t/{leftover}")
    pl.DataFrame().write_parquet(tmp_path / "t" / "operator=x" / "part-2.parquet")
    assert_same_scores(f"{root}/{name}")
    assert "as empty" in gcor_cli.matrix(f"{root}/{name}").run.notes[0]


@pytest.mark.parametrize("name", ["000000_0", "part-00000-ab.c000", "data"])
def test_parts_with_no_extension(root, tmp_path, write, name):
    partitioned(tmp_path / "t", name)
    write("About this table", "t/README")
    assert_same_scores(f"{root}/t")
    assert "t/README" in gcor_cli.matrix(f"{root}/t").run.notes[0]


@pytest.mark.parametrize("pattern", ["*", "*/*"])
def test_a_glob_that_the_shell_expanded(tmp_path, pattern):
    partitioned(tmp_path, "0.parquet")
    partitioned(tmp_path / "_temporary", "0.parquet", WRONG)
    (tmp_path / "_SUCCESS").touch()
    assert_same_scores(sorted(tmp_path.glob(pattern)))


def test_linked_partitions_count_once(tmp_path):
    partitioned(tmp_path / "t", "0.parquet")
    linked = min((tmp_path / "t").iterdir())
    linked.symlink_to(linked.rename(tmp_path / "elsewhere"))
    (tmp_path / "t" / "again").symlink_to(tmp_path / "t")
    assert_same_scores(tmp_path / "t")


def test_a_name_that_exists_is_no_glob(root, write):
    write(TABLE.write_csv(), "d[1].csv")
    write(WRONG.write_csv(), "d1.csv")
    assert_same_scores(f"{root}/d[1].csv")


def test_what_is_not_there(gcor, root, write):
    write("", "t/_SUCCESS")
    assert gcor(f"{root}/gone.csv").is_refusal("gone.csv: no such file")
    assert gcor(f"{root}/gone/*.csv").is_refusal("no such file")
    assert gcor(f"{root}/t").is_refusal("holds no table")
    assert gcor("gs://bucket/t").is_refusal("not gs://")


def test_delta_gives_the_live_rows(gcor, root, tmp_path):
    write_deltalake(tmp_path / "t", WRONG.to_arrow(), partition_by=["operator"])
    write_deltalake(tmp_path / "t", TABLE.to_arrow(), mode="overwrite")
    DeltaTable(tmp_path / "t").delete("hour = 3")
    assert_same_scores(f"{root}/t", TABLE.filter(pl.col("hour") != 3))
    partition = next((tmp_path / "t").glob("operator=*")).name
    for inside in ("t/*/*.parquet", f"t/{partition}", ""):
        assert gcor(f"{root}/{inside}").is_refusal("Delta table", "Name that folder")
    assert gcor(*tmp_path.glob("t/*/*.parquet")).is_refusal("Delta table")


def test_delta_without_its_extra(gcor, tmp_path, monkeypatch):
    write_deltalake(tmp_path / "t", TABLE.to_arrow())
    monkeypatch.setattr("gcor_cli.read.sources.lakes.find_spec", lambda _: None)
    assert gcor("t").is_refusal("Delta table t", "[delta]")


def test_iceberg_is_read_by_its_metadata_file(gcor, tmp_path):
    from pyiceberg.catalog.sql import SqlCatalog

    with SqlCatalog("c", uri="sqlite:///:memory:", warehouse=tmp_path.as_uri()) as catalog:
        catalog.create_namespace("n")
        table = catalog.create_table("n.t", TABLE.to_arrow().schema)
        table.append(WRONG.to_arrow())
        table.overwrite(TABLE.to_arrow())
    assert_same_scores(table.metadata_location.removeprefix("file://"))
    for name in ("n/t", "n/t/data/*.parquet"):
        assert gcor(name).is_refusal("Iceberg table", ".metadata.json")


@pytest.mark.parametrize(
    ("marker", "lake"), [(".hoodie/hoodie.properties", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_other_lakes_are_refused_by_name(gcor, root, tmp_path, write, marker, lake):
    partitioned(tmp_path / "t", "0.parquet")
    write("{}", f"t/{marker}")
    for name in ("t", "t/*/*.parquet"):
        assert gcor(f"{root}/{name}").is_refusal(f"{lake} table")


@pytest.mark.parametrize("name", ["t.CSV", "t.csv.bz2", "t.xlsx", "no_extension", "t.arrows"])
def test_every_format_at_a_url(web, bucket, tmp_path, name):
    WRITERS[name](TABLE, tmp_path / name)
    assert_same_scores(f"http://{web.address}/plain/{name}?token=1")
    assert_same_scores(f"s3://bucket/{name}")


def test_an_encoding_and_a_space_in_a_url(web, write):
    write(TABLE.write_csv().encode("utf-16"), "año 1.csv")
    assert_same_scores(f"http://{web.address}/plain/año 1.csv", encoding="utf-16")


def test_of_a_large_object_only_the_wanted_columns_are_fetched(bucket, tmp_path, monkeypatch, random):
    monkeypatch.setattr("gcor_cli.read.sources.parquet.RANGED_BYTES", 0)
    table = pl.DataFrame(random.random((20_000, 20)))
    table.write_parquet(tmp_path / "t.parquet")
    assert_same_scores("s3://bucket/t.parquet", table[:, :2], columns=table.columns[:2])
    assert bucket.sent < (tmp_path / "t.parquet").stat().st_size / 4


def test_a_public_bucket_is_asked_without_a_signature(bucket, monkeypatch, write):
    write(TABLE.write_csv(), "t.csv")
    gcor_cli.matrix("s3://bucket/t.csv")
    assert all("Credential=id/" in signature for _, signature in bucket.requests)
    bucket.requests.clear()
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "true")
    assert_same_scores("s3://bucket/t.csv")
    assert {signature for _, signature in bucket.requests} == {None}


@pytest.mark.parametrize("password", [PASSWORD, quote(PASSWORD, safe="")])
def test_a_password_is_sent(gcor, web, password):
    found = gcor_cli.matrix(f"http://me:{password}@{web.address}/private/t.csv")
    np.testing.assert_array_equal(found.values, gcor_cli.matrix(BIKES).values)
    assert gcor(f"http://{web.address}/private/t.csv").is_refusal("401")


def test_a_password_does_not_follow_a_redirect(gcor, web, tmp_path):
    with serving(Web, tmp_path) as other:
        assert gcor(f"http://me:hunter2@{web.address}/moved/{other.address}/plain/t.csv").code == 0
    assert web.requests[0][1] and other.requests == [("/plain/t.csv", None)]


@pytest.mark.parametrize("name", ["t.csv", "gone.parquet"])
@pytest.mark.parametrize(
    "command", [["check", "--max-gcor", 0.5, "--debug"], ["baseline"], ["report", "--max-gcor", 0.5]]
)
def test_credentials_are_never_shown(gcor, web, command, name):
    outcome = gcor(*command, f"http://me:{PASSWORD}@{web.address}/private/{name}?token=hunter2")
    assert (outcome.code == 2) == name.startswith("gone")
    assert not any(part in outcome.out + outcome.err for part in ("hunter2", "hun#", "ter/2"))


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://u:p@ss@host/a.csv?key=1", "https://host/a.csv"),
        ("https://host:8080/@me/a.csv", "https://host:8080/@me/a.csv"),
        ("postgresql://u:12/3@host/db", "postgresql://host/db"),
        ("postgresql://host:5432/db?user=u&password=a@b", "postgresql://host:5432/db"),
        ("s3://bucket/a@b/?.csv", "s3://bucket/a@b/?.csv"),
        ("what?.csv", "what?.csv"),
    ],
)
def test_what_is_shown_of_a_url(url, shown):
    assert redacted_url(url) == shown


def test_a_bucket_that_says_nothing(gcor, bucket, web, monkeypatch):
    monkeypatch.setattr("gcor_cli.read.sources.remote.PATIENCE_SECONDS", 1)
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{web.address}")
    assert gcor("s3://silent/t.csv").is_refusal("s3://silent/t.csv")


def test_a_server_that_stops_or_says_nothing(gcor, web, monkeypatch):
    monkeypatch.setattr("gcor_cli.read.sources.remote.PATIENCE_SECONDS", 0.3)
    assert gcor(f"http://{web.address}/silent/t.csv").is_refusal("timed out")
    assert gcor(f"http://{web.address}/cut/t.csv").is_refusal("9 bytes before the end")
