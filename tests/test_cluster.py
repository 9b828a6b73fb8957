"""Runs on a real Dask scheduler and worker processes, on loopback."""

import datetime
import ipaddress
import socket

import numpy as np
import polars as pl
import pytest
from conftest import BIKES, assert_same_output
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from dask import config

import gcor_cli
from benchmarks.cluster import cluster
from gcor_cli.core.options import Resources
from gcor_cli.execute import open_executor, remote
from gcor_cli.read import Table

PARQUET = BIKES.with_suffix(".parquet")
pytestmark = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@pytest.fixture(scope="module")
def address():
    with cluster(workers=2) as (address, _):
        yield address


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 3)


@pytest.mark.parametrize(
    "command",
    [
        ["matrix", "--missing", "casewise"],
        ["matrix", "-m", "spearman"],
        ["pairs", "-k", "scan", "--where", "weather <> 'rain'"],
        ["explain", "temperature_c", "wind_ms", "-k", 40],
        ["pairs", "--lags", 2, "--target", "hires", "--unit", "operator"],
        ["pairs", "--given", "date"],
        ["pairs", "--direct"],
        ["columns"],
        ["baseline"],
        ["baseline", "--batch", "date:month", "--by", "weather"],
        ["groups"],
        ["check", "--unique", "date", "--determines", "hour", "weather"],
        ["check", "--target", "wind_ms", "--max-pred", 0.1],
    ],
)
def test_the_result_is_the_local_one(gcor, address, command):
    arguments = [command[0], PARQUET, *command[1:], "-f", "json"]
    assert_same_output(gcor(*arguments, "--scheduler", address), gcor(*arguments))


def test_the_finest_bins_of_a_scan(gcor, address, random, tmp_path, monkeypatch):
    monkeypatch.setattr("gcor_cli.read.table.BATCH_CELLS", 1)
    x = random.random(20_000)
    pl.DataFrame({"x": x, "rare": (x * 500).astype(int) == 7}).write_parquet(tmp_path / "rare.parquet")
    arguments = ["pairs", tmp_path / "rare.parquet", "--target", "rare", "-f", "json"]
    assert_same_output(gcor(*arguments, "--scheduler", address), gcor(*arguments))


def test_the_client_reads_no_rows(address, monkeypatch):
    fetch = Table._fetch
    # Only the small tables that are worked out from the source, such as that of the changes.
    monkeypatch.setattr(Table, "_fetch", lambda own, *rest: None if own.sheet.sources else fetch(own, *rest))
    assert gcor_cli.report(PARQUET, scheduler=address, where="hour > 2").run.n > 4000


def test_a_worker_killed_in_mid_run(monkeypatch):
    monkeypatch.setattr("gcor_cli.engine.count.tiles.BLOCK_LEVELS", 1)
    monkeypatch.setattr("gcor_cli.read.table.BATCH_CELLS", 1)
    monkeypatch.setattr(remote, "TASKS_BEFORE_GROWING", 2)
    with cluster(workers=2) as (address, workers):

        def kill(stage, done, total):
            if stage == "Counting":
                workers[0].kill()

        found = gcor_cli.matrix(PARQUET, scheduler=address, progress=kill)
        assert workers[0].wait(5) < 0
    np.testing.assert_array_equal(found.values, gcor_cli.matrix(PARQUET).values)


def test_tls(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=localhost"), datetime.timedelta(1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    builder = builder.add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "both.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    settings = {"distributed.comm.tls.ca-file": str(path), "distributed.comm.tls.client.cert": str(path)}
    with config.set(settings), cluster(workers=1, certificate=path) as (address, _):
        assert address.startswith("tls://")
        assert gcor_cli.matrix(PARQUET, scheduler=address)["hour", "hires"] > 0.8


def test_an_unreachable_scheduler(gcor, impatient):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert gcor(PARQUET, "--scheduler", address).is_refusal("Cannot use the cluster", address)


def test_no_workers(gcor, impatient):
    with cluster(workers=0) as (address, _):
        assert gcor(PARQUET, "--scheduler", address).is_refusal("no workers")


def test_a_file_that_the_workers_cannot_see(gcor, address):
    # To each process, this path leads to its own open files.
    with PARQUET.open("rb") as file:
        assert gcor(f"/dev/fd/{file.fileno()}", "--scheduler", address).is_refusal(
            "storage that all of them share"
        )


def test_another_version_on_the_workers(gcor, address, monkeypatch, write):
    monkeypatch.syspath_prepend(
        write("Name: polars\nVersion: 9.9\n", "polars-9.9.dist-info/METADATA").parent.parent
    )
    assert gcor(PARQUET, "--scheduler", address).is_refusal("has polars", "Install 9.9")


def test_another_python_on_the_workers(gcor, address, monkeypatch):
    monkeypatch.setattr(remote, "PYTHON", ["3", "99"])
    assert gcor(PARQUET, "--scheduler", address).is_refusal("has Python 3.", "Use 3.99")


def test_a_task_is_sized_for_the_workers_and_not_the_client(address):
    with open_executor(Resources(memory="900G", scheduler=address)) as executor:
        [working] = executor.map(lambda _: executor.budget.working, [None])
    # Each worker has 8 GB.
    assert 10**9 < working < 4 * 10**9


def test_a_partitioned_folder(address, tmp_path):
    pl.read_parquet(PARQUET).write_parquet(tmp_path, partition_by="hour")
    (tmp_path / "0.parquet").touch()
    found = gcor_cli.matrix(tmp_path, scheduler=address)
    np.testing.assert_array_equal(found.values, gcor_cli.matrix(PARQUET).values)


def test_only_parquet(gcor, address):
    assert gcor(BIKES, "--scheduler", address).is_refusal("Parquet")
