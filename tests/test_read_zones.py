"""Zones that share a name, and the time that a row's own clock showed."""

from datetime import UTC, date, datetime

import polars as pl
import pytest
from test_read_values import read

from gcor_cli import GcorError
from gcor_cli.core.options import Reading, Resources
from gcor_cli.read import open_table

LATE = datetime(2024, 7, 31, 23, 30)


def wall_clock(values, **options):
    frame = pl.DataFrame({"at": values}).with_row_index("row")
    with open_table(frame, Reading(**options), Resources()) as table:
        return table.wall_clock("at").whole().to_list()


@pytest.mark.parametrize(("zone", "offset", "hour"), [("CST", "+0800", 4), ("IST", "+01:00", 11)])
def test_a_shared_name_that_decides_the_order_is_not_guessed(zone, offset, hour):
    words = [f"2024-01-31 12:00 {zone}", "2024-01-31 08:00 UTC"]
    with pytest.raises(GcorError, match=f"several zones are called {zone}.*`date_format`"):
        read(words)
    assert read(words, date_format=f"{zone}={offset}").values.dt.hour().to_list() == [hour, 8]


@pytest.mark.parametrize("other", ["2024-01-31 13:00 CST", "2024-01-31 08:00 CDT", "2024-02-05 08:00 UTC"])
def test_a_shared_name_that_leaves_no_doubt_about_the_order(other):
    assert read(["2024-01-31 12:00 CST", other]).values[0] == datetime(2024, 1, 31, 18)


def test_the_wall_clock_of_text_is_as_written():
    zones = ["", "Z", "+05:30", " -0330", "-08", " GMT-3:30", " EST", " Asia/Tokyo", "+02:00[Europe/Paris]"]
    words = [*(f"2024-07-31 23:30{zone}" for zone in zones), "Wed Jul 31 23:30:00 PDT 2024"]
    assert wall_clock([*words, None, "31-07-2024"]) == [*[LATE] * len(words), None, datetime(2024, 7, 31)]


@pytest.mark.parametrize(
    ("word", "date_format"),
    [
        ("31/Jul/2024:23:30:00 -0700", "%d/%b/%Y:%H:%M:%S %z"),
        ("202407312330+0900", "%Y%m%d%H%M%z"),
        ("20240731-2330", "%Y%m%d-%H%M"),
        ("2024-07-31 23:30 CST", "CST=+0800"),
    ],
)
def test_the_wall_clock_in_a_given_format(word, date_format):
    assert wall_clock([word], date_format=date_format) == [LATE]


def test_the_wall_clock_of_stored_times():
    zoned = pl.Series([LATE, datetime(2024, 1, 1)]).dt.replace_time_zone("America/Denver")
    assert wall_clock(zoned) == [LATE, datetime(2024, 1, 1)]
    assert wall_clock(zoned, where="row = 0") == [LATE]
    assert wall_clock([LATE.replace(tzinfo=UTC)]) == wall_clock([LATE]) == [LATE]
    assert wall_clock([date(2024, 1, 1)]) == [date(2024, 1, 1)]
