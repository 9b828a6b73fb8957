"""The common labels of a text column: those that are new, and those that have gone."""

from collections.abc import Collection
from hashlib import blake2b

import numpy as np

from gcor_cli.core.arrays import Bools, Floats, ratio
from gcor_cli.gate.limits import NOISES, RECENT, quantile
from gcor_cli.gate.sample.column import Sampled, Words
from gcor_cli.gate.sample.ranks import FEWEST_VALUES
from gcor_cli.gate.series import known
from gcor_cli.gate.statistics.statistic import Breach, Compared, Members, Memory, percent

# A label is remembered only if so many rows of one batch share it, so that none points to a person.
COMMON_ROWS = 10
MOST_LABELS = 100
MOSTLY_LABELS = 0.3
# In a history of more batches than this, one may lack a label that is always there.
LONG_HISTORY = 9


def digest(label: str, salt: str) -> str:
    return blake2b(label.encode(errors="replace"), digest_size=6, key=salt.encode()).hexdigest()


class Labels(Memory):
    """The share of each of the 100 commonest labels that ten or more rows of a batch have"""

    name = title = "label"
    reveals = "A salted hash of each"
    kinds: Collection[str] = ("categorical",)

    def measure(self, column: Sampled, held: Collection[str], salt: str) -> Members | None:
        return self.tally(column.words, held, salt)

    def tally(self, words: Words, held: Collection[str], salt: str) -> Members:
        most = np.zeros(len(words.text))
        np.maximum.at(
            most, words.word, np.where(words.rows < COMMON_ROWS, 0, words.rows / words.filled[words.batch])
        )
        # Of the labels that no batch has often, only those that the baseline holds matter.
        names = {at: digest(words.text[at], salt) for at in np.flatnonzero(most).tolist()}
        common = sorted(names, key=lambda at: (-most[at], names[at]))[: 3 * MOST_LABELS]
        if not set(held) <= {*names.values()}:
            names = dict(enumerate(digest(word, salt) for word in words.text))
        kept = sorted({*held, *(names[at] for at in common)})
        places = {name: row for row, name in enumerate(kept)}
        row = np.full(len(most), len(kept))
        row[list(names)] = [places.get(name, len(kept)) for name in names.values()]
        counts = np.zeros((len(kept) + 1, len(words.filled)))
        np.add.at(counts, (row[words.word], words.batch), words.rows)
        shares = ratio(counts[:-1], np.where(words.filled < FEWEST_VALUES, 0, words.filled), np.nan)
        spelt = {name: words.text[at] for at, name in names.items() if name in places}
        return Members(kept, shares, words.filled, spelt)

    def remembered(self, now: Members, is_held: Bools) -> Floats:
        is_common = np.logical_or.accumulate(now.values * now.evidence > COMMON_ROWS - 0.5, axis=1)
        return np.where(is_common | is_held[:, None], now.values, np.nan)

    def accepted(self, old: Floats, held: Floats, has_misled: bool) -> Floats:
        """A label that came counts as if it had always been there, and one that went as if it never had."""
        if has_misled and (known(old) > 0).all() and not known(held).any():
            return held * np.nan
        return np.where(np.isnan(held), old if len(known(old)) else np.nanmedian(held), held)


def commonest(before: Floats) -> Bools:
    """Which of the members a baseline keeps."""
    most = np.fmax.reduce(before, axis=1, initial=0)
    return np.asarray((most > 0) & (np.argsort(np.argsort(-most.round(2), kind="stable")) < MOST_LABELS))


class New(Compared):
    """The share of a column's values that are none of its remembered labels"""

    name, cause = "new", "labels"
    title, phrase = "share with a new or rare label", "{} of its values are new or rare labels"
    memory, least, least_new, suits_moving = Labels(), 0.4, 0.03, False

    def compare(self, before: Floats, now: Floats, rows: float) -> float:
        # The first batch has only itself to go by.
        is_known = commonest(
            before if np.isfinite(before).any() else np.where(now * rows > COMMON_ROWS - 0.5, now, 0)[:, None]
        )
        # Free text has a few common values too, which come and go.
        if np.nansum(before[is_known], axis=0).max(initial=now[is_known].sum()) < MOSTLY_LABELS:
            return np.nan
        return max(round(1 - float(now[is_known].sum()), 9), 0)

    def culprits(self, before: Floats, now: Floats) -> Floats:
        return np.asarray(now * ~commonest(before))


class Gone(Compared):
    """The usual share of the labels that were always there, and are now absent"""

    name, cause = "gone", "labels"
    title, phrase = (
        "usual share of the labels that are absent",
        "labels that usually fill {} of its rows are gone",
    )
    memory, least, least_new, suits_moving = New.memory, 0.6, 0.08, False

    def compare(self, before: Floats, now: Floats, rows: float) -> float:
        if not np.isfinite(before).any() or np.isnan(now).any():
            return np.nan
        # A small batch lacks small labels by chance.
        shares = self.culprits(before, now)
        return min(float(shares[shares * rows >= COMMON_ROWS].sum()), 1)

    def culprits(self, before: Floats, now: Floats) -> Floats:
        before = np.nan_to_num(before[:, np.isfinite(before).any(axis=0)])
        was_always_there = (before == 0).sum(axis=1) <= (before.shape[1] > LONG_HISTORY)
        return np.asarray(quantile(before[:, -RECENT:], 0.5) * (was_always_there & (now == 0)))

    def sentence(self, breach: Breach) -> str:
        return self.phrase.format(percent(breach.value))


class Mix(Compared):
    """The share of the rows that would need another label, for the labels to be as common as they were"""

    name = cause = "mix"
    title, phrase = (
        "share of rows in other labels",
        "its labels come in other proportions: {} of the rows have moved",
    )
    memory, least, in_check, suits_moving = New.memory, 0.9, False, False

    def compare(self, before: Floats, now: Floats, rows: float) -> float:
        if not np.isfinite(before).any():
            return np.nan
        usual = np.nan_to_num(quantile(before[:, -RECENT:], 0.5))
        moves = np.abs(now - usual)
        is_clear = moves > NOISES * np.sqrt((now + usual) / rows)
        return float(moves[is_clear & (np.maximum(now, usual) * rows > 2 * COMMON_ROWS)].sum() / 2)

    def sentence(self, breach: Breach) -> str:
        return self.phrase.format(percent(breach.value))
