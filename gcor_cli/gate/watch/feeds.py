"""Finding what is new at a source: one delivery, files that were not seen, or periods that have ended."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import timedelta
from hashlib import blake2b
from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl

from gcor_cli.core.errors import GcorError, NoRowsError
from gcor_cli.engine.dataset import Dataset
from gcor_cli.execute import in_pieces
from gcor_cli.gate import calendar
from gcor_cli.gate.batches import as_one, cut
from gcor_cli.gate.calendar import PERIODS
from gcor_cli.gate.series import known
from gcor_cli.gate.watch.night import Nights
from gcor_cli.read import Data, File, Since
from gcor_cli.read.sources import EXTENSIONS, as_paths
from gcor_cli.read.sources.finding import find_files

type Opener = Callable[[Since | None], AbstractContextManager[Dataset]]

# A file is overdue after this many times the longest wait so far, which counts as at least a day.
OVERDUE = 1.5


def one_delivery(nights: Nights, opened: Opener) -> None:
    with opened(None) as dataset:
        if nights.baseline.batches:
            nights.take(dataset, as_one(dataset.table))
        else:
            nights.learn_the_past(dataset, as_one(dataset.table), is_one_delivery=True)


def new_files(nights: Nights, opened: Opener, data: Data, baseline_file: Path) -> None:
    if (paths := as_paths(data)) is None:
        raise GcorError("`batch='file'` needs files, and not a table in memory.")
    files, state, now = find_files(paths, EXTENSIONS).files, nights.state, calendar.as_time(nights.now)
    if not nights.baseline.batches:
        with opened(None) as dataset:
            batches = cut(dataset.table, "file")
            batches = batches.only(np.flatnonzero(batches.sizes), dataset.table)
            nights.learn_the_past(
                dataset, batches, False, [PurePosixPath(label).name for label in batches.labels]
            )
        unseen = []
    elif state.files is None:
        # A baseline that was made by hand has learned the files that were there by then.
        unseen = [
            file for file in files if not file.is_url and _changed(file.location) > _changed(baseline_file)
        ]
    else:
        seen, last = set(state.files), nights.baseline.batches[-1]

        def is_mended(file: File) -> bool:
            is_last = (
                last.has_failed
                and not file.is_url
                and (last.name or "").startswith(PurePosixPath(file.label).name)
            )
            return is_last and _changed(file.location) > _changed(baseline_file)

        unseen = [file for file in files if _identity(file) not in seen or is_mended(file)]
    identities = sorted(map(_identity, files))
    # One at a time, since their columns may differ.
    for file in unseen:
        name = PurePosixPath(file.label).name
        try:
            with opened(Since(is_seen=lambda other, own=file: other.location != own.location)) as dataset:  # type: ignore[misc]
                nights.take(dataset, replace(as_one(dataset.table), labels=[name], files=[file.label]))
        except NoRowsError:
            nights.fail(name, "rows", "no rows")
    if unseen or state.through is None:
        nights.state = replace(nights.state, through=now, files=identities)
        return
    longest = np.diff(known(nights.baseline.times)).max(initial=1)
    if now - state.through > OVERDUE * longest + state.delay:
        nights.overdue(
            calendar.PERIODS["day"].label(now),
            f"late: no new file for {now - state.through:.0f} days",
            now - state.through,
        )
    else:
        nights.clear("late", "error")


def _changed(path: str | Path) -> float:
    return Path(path).stat().st_mtime


def _identity(file: File) -> str:
    """A file that has grown, or been written again at another size, is judged again."""
    size = 0 if file.is_url or file.location == "-" else Path(file.location).stat().st_size
    return blake2b(
        repr((PurePosixPath(file.label).name, file.partition, size)).encode(), digest_size=5
    ).hexdigest()


def ended_periods(nights: Nights, opened: Opener, batch: str) -> None:
    column, _, name = batch.rpartition(":")
    if name not in PERIODS:
        raise GcorError(
            f"`watch()` takes a `batch` of file, or a column of dates and a period, as in {batch}:day."
        )
    baseline, period = nights.baseline, PERIODS[name]
    if baseline.period not in (None, name):
        raise GcorError(
            f"The baseline was learned by {baseline.period}, so it cannot judge by {name}. Make a new one."
        )
    through = nights.state.through
    if through is None and baseline.period:
        through = max(known(baseline.times), default=None)
    # A day more, since a source may compare in another zone.
    with opened(
        None if through is None else Since(column, calendar.as_datetime(through - 1).date())
    ) as dataset:
        batches = cut(dataset.table, batch)
        assert batches.times is not None
        current = period.start(_clock(dataset, column, nights))
        # The last period is read again if it failed, in case it has been mended.
        is_open = (
            through is not None
            and bool(baseline.batches)
            and baseline.batches[-1].has_failed
            and baseline.batches[-1].time == through
        )
        is_new = (batches.times < current) & (
            through is None or (batches.times > through) | (is_open & (batches.times == through))
        )
        if is_new.any():
            dataset = dataset.where(pl.concat(pl.Series(is_new[piece]) for piece in in_pieces(batches.ids)))
            times, batches = batches.times[is_new], cut(dataset.table, batch)
            if through is None:
                nights.learn_the_past(dataset, batches, is_one_delivery=False)
            else:
                edges = [through, *times.tolist()]
                nights.take(
                    dataset,
                    replace(batches, unfinished=frozenset()),
                    lambda at: _fail_absent(nights, name, edges[at], edges[at + 1]),
                )
            through = float(times[-1])
        nights.run = nights.run or dataset.binned([]).run
    nights.state = replace(nights.state, through=through)
    due = period.start(current - nights.state.delay)
    if through is not None and due > through and (absent := list(_absent(nights, name, through, due))):
        span = " to ".join(dict.fromkeys([absent[0], absent[-1]]))
        nights.overdue(absent[-1], f"late: no rows yet for {span}", current - period.after(through))
    else:
        nights.clear("late", "error")


def _absent(nights: Nights, name: str, first: float, last: float) -> Iterator[str]:
    past = nights.baseline.recent_times(name)
    return map(PERIODS[name].label, PERIODS[name].absent(np.array([first, last]), past).tolist())


def _fail_absent(nights: Nights, name: str, first: float, last: float) -> None:
    for label in _absent(nights, name, first, last):
        nights.fail(label, "rows", "no rows")


def _clock(dataset: Dataset, column: str, nights: Nights) -> float:
    """Now, where the rows come from. Times without a zone are taken to be on this machine's clock."""
    table, name = dataset.table, dataset.find(column, "`batch`")
    [times], local = table.map(lambda own: own.again, [name]), table.wall_clock(name)
    span = max(local.length - local.step, 0), local.length
    offsets = (local.read(*span) - times.read(*span)).drop_nulls()
    is_zoned = getattr(table.sheet.body.dtypes[table.positions[name]], "time_zone", None)
    if len(offsets) and (is_zoned or offsets[-1]):
        return calendar.as_time(nights.now - (nights.now.utcoffset() or timedelta()) + offsets[-1])
    return calendar.as_time(nights.now)
