"""A text column as its distinct words, so that cleaning and parsing are done once a word, not once a row."""

import re
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import polars as pl

from gcor_cli.core.arrays import Ints

MISSING_IN_TEXT = ["NA", "N/A", "NULL", "?", "\\N"]
MISSING_AMONG_VALUES = {
    *("", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "\\n"),
    *("?", "-", "--", "---", "----", "–", "—", ".", "..", "...", "…"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
WIDTH_FORMS = "[\u00a0\u3000\uff01-\uff9f]"
# Latin letters and common punctuation, which no normal form changes.
UNSETTLED = r"[^\x00-\x9f\xa1-\u02ff\u2010-\u2027€]"
PROBE_ROWS = 4096
# Up to this many, Python is done with them before polars has planned a query.
FEW_WORDS = 200


def is_text(values: pl.Series) -> bool:
    return isinstance(values.dtype, pl.String | pl.Categorical | pl.Enum)


def new_categorical() -> pl.Categorical:
    """With categories of its own: polars' default ones are shared by the whole process."""
    return pl.Categorical(pl.Categories.random())


def as_categorical(values: pl.Series) -> tuple[pl.Series, Ints]:
    """The words, and each row's index among them. A null's index is the number of words."""
    if values.dtype == pl.String:
        values = values.cast(new_categorical())
    dtype = values.dtype
    assert isinstance(dtype, pl.Categorical | pl.Enum)
    words = dtype.categories if isinstance(dtype, pl.Enum) else dtype.categories.to_series()
    indices = values.to_physical()
    if indices.has_nulls():
        indices = indices.cast(pl.UInt32).fill_null(len(words))
    return words, indices.to_numpy()


def normalized(text: pl.Series) -> pl.Series:
    """One spelling for accents however composed, and for wide and narrow forms. m² is still not m2."""
    return text if _is_ascii(text) else on_some(text, text.str.contains(UNSETTLED), _in_normal_form)


def _in_normal_form(text: pl.Series) -> pl.Series:
    text = on_some(text, text.str.contains(WIDTH_FORMS), lambda wide: wide.str.normalize("NFKC"))
    return text.str.normalize("NFC")


def to_ascii(text: pl.Series) -> pl.Series:
    """Full-width digits, no-break spaces and typographic minus signs as their plain forms."""
    return text if _is_ascii(text) else text.str.normalize("NFKC").str.replace("[−–]", "-")


def is_among(text: pl.Series, words: Collection[str]) -> pl.Series:
    if len(text) <= FEW_WORDS:
        return pl.Series([word in words for word in text.to_list()], dtype=pl.Boolean)
    return text.is_in(list(words))


def starts_like(text: pl.Series, pattern: str) -> pl.Series:
    if len(text) <= FEW_WORDS:
        return pl.Series([bool(re.match(pattern, word)) for word in text.to_list()], dtype=pl.Boolean)
    return text.str.contains(pattern)


def on_some(text: pl.Series, chosen: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """A slow change, made only to the words that need it."""
    return text.clone().scatter(chosen.arg_true(), change(text.filter(chosen))) if chosen.any() else text


def _is_ascii(text: pl.Series) -> bool:
    # Normalizing is slow, and ASCII needs none.
    if len(text) <= FEW_WORDS:
        return "".join(text.to_list()).isascii()
    return text.str.len_chars().equals(text.str.len_bytes())


def _repeats(values: pl.Series) -> bool:
    """When most rows differ, finding the distinct words costs more than it saves."""
    if len(values) <= PROBE_ROWS:
        return values.n_unique() < 0.9 * values.count()
    # The first rows settle it for a column of few levels, or of sorted ones.
    if values.head(PROBE_ROWS).n_unique() < PROBE_ROWS / 8:
        return True
    return values.hash().approx_n_unique() < len(values) / 4  # type: ignore[operator, return-value]


def _distinct(values: pl.Series) -> tuple[pl.Series, Ints, Ints]:
    """The words, each row's index among them, and their counts. Nulls come last."""
    lengths = None
    if (
        len(values) > PROBE_ROWS
        and values.dtype == pl.String
        and len(values.head(PROBE_ROWS).rle()) < PROBE_ROWS / 16
    ):
        # In a sorted table the words come in runs, which are found five times as fast as words are looked up.
        runs = values.rle().struct
        values, lengths = runs.field("value"), runs.field("len").to_numpy()
    words, indices = as_categorical(values)
    counts = np.bincount(indices, lengths, minlength=len(words) + 1).astype(np.int64)
    indices = indices.astype(np.min_scalar_type(len(words)))
    return words, indices if lengths is None else indices.repeat(lengths), counts


class Words:
    """`text` holds the words without the spaces around them. A null is an empty word."""

    def __init__(self, values: pl.Series) -> None:
        self._indices: Ints | None = None
        self._counts: Ints | None = None
        if values.dtype != pl.String or _repeats(values):
            words, self._indices, self._counts = _distinct(values)
            values = words.clone().append(pl.Series([""]))
        values = values.fill_null("") if values.has_nulls() else values
        # polars takes the UTF-8 in a Parquet file on trust, and panics on it later.
        first = [word.decode() for word in values.head(FEW_WORDS).cast(pl.Binary).to_list()]
        is_stripped = len(first) == len(values) and all(word == word.strip() for word in first)
        self.text = values if is_stripped else values.str.strip_chars()
        self.rows = len(values if self._indices is None else self._indices)
        self._parsed: dict[object, Any] = {}

    @property
    def are_distinct(self) -> bool:
        return self._indices is not None

    @property
    def are_compact(self) -> bool:
        """Whether holding these words takes only a few bytes for each row."""
        return self.are_distinct and self.text.estimated_size() <= 4 * self.rows

    def count(self, chosen: pl.Series) -> int:
        """How many rows hold one of the chosen words."""
        return int(chosen.sum() if self._counts is None else self._counts[chosen.to_numpy()].sum())

    @property
    def counts(self) -> Ints:
        return np.ones(len(self.text), np.int64) if self._counts is None else self._counts

    def parsed[Parsed](self, parse: Callable[[pl.Series], Parsed]) -> Parsed:
        if parse not in self._parsed:
            self._parsed[parse] = parse(self.text)
        parsed: Parsed = self._parsed[parse]
        return parsed

    def by_row(self, by_word: pl.Series) -> pl.Series:
        return by_word if self._indices is None else by_word[self._indices]
