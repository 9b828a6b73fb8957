"""`diff` and the drift rule tell the old table from the new."""

import json

import polars as pl
import pytest
import reference
from conftest import shops

OLD, NEW = shops(), shops([[150, 0], [90, 0], [0, 60]])
BEFORE, AFTER = (
    reference.scores(table["shop"].to_list(), table["sale"].to_list(), 3, "adjusted")[0]
    for table in (OLD, NEW)
)


@pytest.fixture
def files(write):
    return write(OLD.write_csv(), "old.csv"), write(NEW.write_csv(), "new.csv")


def test_before_and_after_for_people(gcor, files):
    outcome = gcor("diff", *files, "-k", 3, "-f", "table")
    assert {"x y before after change", "sale shop 0.68 0.92 +0.24"} <= set(outcome.lines)
    assert "from 200 rows to 300" in outcome.out


def test_before_and_after_for_programs(gcor, files):
    arguments = ["diff", *files, "-k", 3, "-f"]
    [in_json] = json.loads(gcor(*arguments, "json").out)["changes"]
    [in_csv] = pl.read_csv(gcor(*arguments, "csv").out.encode()).to_dicts()
    for change in (in_json, in_csv):
        found = [change[name] for name in ("before", "after", "delta")]
        assert found == pytest.approx([BEFORE, AFTER, AFTER - BEFORE], abs=1e-3)
        assert "from 0.68 to 0.92" in change["message"]


@pytest.mark.parametrize(("limit", "code"), [(0.23, 1), (0.25, 0)])
def test_a_move_within_the_limit_passes(gcor, files, limit, code):
    old, new = files
    gcor("baseline", old, "-k", 3, "-o", "old.json")
    assert gcor("check", new, "--baseline", "old.json", "--max-drift", limit).code == code
