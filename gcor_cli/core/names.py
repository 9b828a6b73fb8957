"""Column names: making them distinct, and finding the ones that an option means."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from gcor_cli.core.errors import GcorError
from gcor_cli.core.options import Reading

# What stands for the missing values among the labels of levels, groups and batches.
MISSING_LABEL = "(missing)"


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", str(text).strip())


def distinct_names(raw: Iterable[str]) -> list[str]:
    """An empty name becomes `column_3` by its position; a repeated one becomes `name_2`."""
    given = [tidy(name) for name in raw]
    taken = set(given)
    uses: dict[str, int] = {}
    names = []
    for position, name in enumerate(given, start=1):
        stem = name or f"column_{position}"
        if not name or name in uses:
            name = stem
            while name in taken:
                uses[stem] = uses.get(stem, 1) + 1
                name = f"{stem}_{uses[stem]}"
            taken.add(name)
        uses.setdefault(stem, 1)
        names.append(name)
    return names


def find(name: str, names: Sequence[str], option: str) -> str:
    if tidy(name) in names:
        return tidy(name)
    raise _unknown(name, names, option)


def match(patterns: Iterable[str], names: Sequence[str], option: str) -> list[str]:
    """The names meant by each pattern in turn: an exact name, or else a glob."""
    matched: dict[str, None] = {}
    known = set(names)
    for pattern in map(tidy, patterns):
        found = [pattern] if pattern in known else [name for name in names if fnmatchcase(name, pattern)]
        if not found:
            raise _unknown(pattern, names, option)
        matched.update(dict.fromkeys(found))
    return list(matched)


def is_meant(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in map(tidy, patterns))


def is_selected(name: str, reading: Reading) -> bool:
    return is_meant(name, reading.columns or ["*"]) and not is_meant(name, reading.exclude)


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def quoted(text: str, mark: str = "'") -> str:
    """For SQL: a text, or with `"` a column's name."""
    return f"{mark}{text.replace(mark, 2 * mark)}{mark}"


def _unknown(name: str, names: Sequence[str], option: str) -> GcorError:
    by_folded = {known.casefold(): known for known in names}
    if "," in name and all(tidy(part) in names for part in name.split(",")):
        remedy = f"Repeat {option} for each name."
    elif close := get_close_matches(name.casefold(), by_folded, n=1):
        remedy = f"Did you mean {by_folded[close[0]]!r}?"
    else:
        remedy = f"The columns are {listed(names)}."
    return GcorError(f"{option}: no column matches {name!r}. {remedy}")
