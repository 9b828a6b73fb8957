"""What a single cell looks like. Layout is judged from a few of them, before any column is typed."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from gcor_cli.read.csv.records import Record
from gcor_cli.read.text import dates
from gcor_cli.read.text.notation import CURRENCY
from gcor_cli.read.text.numbers import DIGITS, GROUP_MARKS, PLAIN_FRACTION, grouped
from gcor_cli.read.text.words import MISSING_AMONG_VALUES

PLAIN_VALUE = re.compile(r"-?\d*\.?\d+|\d{4}-\d\d-\d\d(?:[T ][\d:.]+Z?)?")
UNMISTAKABLE = re.compile(f"-?[0-9]+|{PLAIN_FRACTION}")
DIGIT = re.compile(r"\d")
YEAR = re.compile(r"(1[89]|2[01])\d\d")
AMOUNT = rf"(\(?[-+−–]? ?(?:{CURRENCY} ?)?[-+(]?)({DIGITS})\)? ?(?:{CURRENCY}|%|[a-z]{{1,3}}|[KM])?([)-]?)"


def is_value(cell: str) -> bool:
    """Whether it is a number or a date."""
    return bool(PLAIN_VALUE.fullmatch(cell) or (DIGIT.search(cell) and _is_written_value(cell[:100])))


@lru_cache(maxsize=4096)
def _is_written_value(cell: str) -> bool:
    return bool(amounts(cell)) or is_date(cell)


def is_date(cell: str) -> bool:
    return bool(re.match(dates.PATTERN, unicodedata.normalize("NFKC", cell)))


def is_word(cell: str) -> bool:
    return not is_value(cell) and cell.lower() not in MISSING_AMONG_VALUES


def amounts(cell: str) -> tuple[float, float] | None:
    """A number's value if its decimal mark is a point, and if it is a comma."""
    if UNMISTAKABLE.fullmatch(cell):
        return float(cell), float(cell)
    if not (match := re.fullmatch(AMOUNT, unicodedata.normalize("NFKC", cell))):
        return None
    sign = -1 if re.search("[-−–(]", match[1] + match[3]) else 1
    readings = [
        sign * float(re.sub(f"[{marks}]", "", match[2]).replace(",", "."))
        for decimal, marks in GROUP_MARKS.items()
        if re.fullmatch(rf"{grouped(decimal)}|[0-9]*[{decimal}]?[0-9]*(?:[eE].*)?", match[2])
    ]
    return (readings[0], readings[-1]) if readings else None


def column_of(rows: Sequence[Record], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells)]


def value_columns(rows: Sequence[Record], width: int) -> Iterator[int]:
    """Those of the first `width` columns that hold more numbers and dates than words."""
    for column in range(width):
        cells = column_of(rows, column)
        if (values := sum(map(is_value, cells))) and (
            2 * values > len(cells) or values > sum(map(is_word, cells))
        ):
            yield column
