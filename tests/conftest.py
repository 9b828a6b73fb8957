import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, settings

from gcor_cli.cli.main import main
from gcor_cli.gate import calendar

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), derandomize=False, max_examples=2000)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
IRIS = ROOT / "sample_data" / "iris.csv"
BIKES = ROOT / "sample_data" / "bike_hire.csv"

# By hand, ψ = 1.3785. So gCor is 0.681, Pred(shop → sale) 0.741 and Pred(sale → shop) 0.642.
SHOPS = [[90, 10], [20, 40], [10, 30]]


def shops(counts=SHOPS):
    """A table with these counts of shops a, b and c against sales u and v."""
    rows = [
        (shop, sale)
        for shop, row in zip("abc", counts, strict=True)
        for sale, count in zip("uv", row, strict=True)
        for _ in range(count)
    ]
    return pl.DataFrame(rows, schema=["shop", "sale"], orient="row")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    def is_refusal(self, *phrases):
        """Exit code 2, no data, and one line that has the phrases."""
        assert (self.code, self.out) == (2, "")
        assert len(self.err.splitlines()) == 1 and "Internal error" not in self.err
        assert all(phrase in self.err for phrase in phrases), self.err
        return True

    @property
    def lines(self):
        """Without padding or Markdown's bars, so that a test pins the content and not the layout."""
        return [" ".join(line.replace("|", " ").split()) for line in self.out.splitlines()]


@pytest.fixture
def gcor(capfdbinary, tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *(stream.decode(errors="replace") for stream in capfdbinary.readouterr()))

    return run


@pytest.fixture(autouse=True)
def still_clock(monkeypatch):
    """A verdict carries its time, and tests compare verdicts."""
    moment = calendar.now()
    monkeypatch.setattr(calendar, "now", lambda: moment)


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def shops_csv(write):
    return write(shops().write_csv(), "shops.csv")


@pytest.fixture
def random():
    return np.random.default_rng(7)


def assert_same_output(found, expected):
    """Two runs' JSON, to 12 digits."""

    def parsed(outcome):
        assert outcome.code < 2, outcome.err
        return json.loads(
            outcome.out, parse_float=lambda text: pytest.approx(float(text), rel=1e-12, abs=1e-12)
        )

    assert found.code == expected.code, found.err
    assert json.loads(found.out) == parsed(expected)
