"""Reading an irregular file: the csv module writes it again in regular form, or says which line is wrong."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from gcor_cli.core.errors import GcorError
from gcor_cli.read.csv.cells import is_value, is_word
from gcor_cli.read.csv.direct import Plan, scan
from gcor_cli.read.csv.layout import Layout
from gcor_cli.read.csv.parsed import Parsed, RunOnce
from gcor_cli.read.csv.records import Record, open_lines, records

MOST_SHORT_ROWS = 100


def read_rewritten(
    path: Path, copy: Path, label: str, layout: Layout, keep_rows: bool, run_once: RunOnce
) -> Parsed:
    width = len(layout.header)
    widths = {width, _width_without_trailing_separator(layout)}
    short: dict[int, Record] = {}
    blank_lines, blank_rows, remarks = 0, [], 0
    # Words after the last number are a remark. A value with a space in it would push a number there.
    takes_remarks = layout.separator == " " and any(is_value(cells[-1]) for cells in layout.sample)
    with open_lines(path, layout.line_end) as file, copy.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        for row, record in enumerate(_checked_records(islice(file, layout.lines_above, None), label, layout)):
            cells, extra = record.cells, record.cells[width:]
            if takes_remarks and extra and all(map(is_word, extra)) and not is_word(cells[width - 1]):
                cells, remarks = cells[:width], remarks + 1
            if (len(cells) != width or short) and any(map(str.strip, cells)):
                is_whole = len(cells) in widths and not any(map(str.strip, cells[width:]))
                if not is_whole and len(cells) < width and len(short) < MOST_SHORT_ROWS:
                    short[row] = record
                elif short or not is_whole:
                    raise ragged(label, next(iter(short.values()), record), layout)
            elif len(cells) <= 1 < width:
                blank_lines += 1
                blank_rows += [row] * keep_rows
            writer.writerow(cells if len(cells) == width else (cells + [""] * width)[:width])
    frame = run_once(scan(copy, replace(layout, separator=",", lines_above=0), Plan()))
    notes = [f"Skipped the words after the last column, in {remarks:,} of the rows."] * bool(remarks)
    return Parsed(frame, blank_lines, blank_rows, short, notes=notes)


def ragged(label: str, record: Record, layout: Layout) -> GcorError:
    fields, width = len(record.cells), len(layout.header)
    remedy = (
        "Is the file cut off?" if fields < width else f"A value that holds {layout.separator!r} needs quotes."
    )
    return GcorError(
        f"{label}: line {record.line:,} should have {width:,} fields, and has {fields:,}. "
        f"{remedy} If the layout was misread, use `separator` or `skip_rows`."
    )


def _width_without_trailing_separator(layout: Layout) -> int:
    """The rows' own width, if they and the header differ only by separators at the end."""
    width = len(layout.header)
    usual = next(iter(Counter(map(len, layout.sample)).most_common(1)), (width, 0))[0]
    return width if any(layout.header[usual:]) else usual


def _checked_records(lines: Iterator[str], label: str, layout: Layout) -> Iterator[Record]:
    """Forgives a stray quote within a line, but not one that would swallow the lines after it."""
    held: list[str] = []

    def holding() -> Iterator[str]:
        for line in lines:
            held.append(line.removeprefix("\ufeff"))
            yield held[-1]

    line = layout.lines_above + 1
    try:
        for record in records(holding(), layout.separator, layout.lines_above):
            if len(held) > 1 or held[0].count('"') % 2:
                next(records(held, layout.separator, strict=True))
            held.clear()
            line = record.last_line + 1
            yield record
    except csv.Error as error:
        raise GcorError(
            f"{label}: line {line:,} opens a quote that is not closed. Is the file cut off?"
        ) from error
