"""What stands around a number's digits: signs, currencies, units, multipliers, flags and limits.

A word's notation is the word with `0` for its digits, such as `($0M)`. A column has few of them, and
what each one means depends on the others: `K` is a unit if every value has it, and else a thousand.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from gcor_cli.core.names import listed

PLAIN = "0"
CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿₫]|USD|EUR|GBP|JPY|CHF|kr|zł|円)"
MARK = r"\*{1,3}|[†‡#]|[(\[][a-z][)\]]"
BEFORE = rf"(?P<limit>[<>]=?|[≤≥])? ?(?P<sign>\(?[-+]? ?(?:(?P<before>{CURRENCY}) ?)?[-+(]?)"
SUFFIX = rf"%|{MARK}|[a-z/]{{0,4}}m[23]|(?:[^\W\d_]|[°/]){{1,8}}"
AFTER = rf"\)?(?P<suffix> ?(?:{SUFFIX}))?? ?(?P<after>{CURRENCY})?(?P<end>[-+)]?)"
# The letters are those that statistical offices use, such as p for provisional.
FLAG = rf" [bcdefnpru]{{1,2}}| ?(?:{MARK})"
POWERS = {"k": 3, "K": 3, "M": 6, "B": 9, "bn": 9, "万": 4, "億": 8}
LEDGER = {"CR", "DR", "Cr", "Dr"}


@dataclass(frozen=True)
class Meaning:
    sign: int = 1
    power: int = 0
    """Of ten."""
    side: int = 0
    """-1 for a value under a limit, and 1 for one over it."""


@dataclass
class Conventions:
    meanings: dict[str, Meaning] = field(default_factory=dict)
    """For each notation that the column's numbers have. Words in any other are strays."""
    guesses: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    rival_units: list[str] = field(default_factory=list)
    """Units that cannot be compared, and so make the column text."""


def conventions_of(rows: Mapping[str, int], name: str) -> Conventions:
    """From the number of rows in each notation."""
    found = Conventions({PLAIN: Meaning()})
    if rows.keys() <= {PLAIN}:
        return found
    parts = {notation: match for notation in rows if (match := re.fullmatch(f"{BEFORE}0{AFTER}", notation))}
    # With no exact value beside them, `<=50K` and `>50K`, or `24-` and `25+`, are the names of classes.
    if any(map(_side, parts.values())) and all(_side(part) or part["end"] == "-" for part in parts.values()):
        return found
    suffixes: Counter[str] = Counter()
    for notation, part in parts.items():
        suffixes[part["suffix"] or ""] += rows[notation]
    by_suffix = _suffix_meanings(suffixes, name, found)
    parts = {
        notation: part for notation, part in parts.items() if (part["suffix"] or "").strip() in by_suffix
    }
    for notation, part in parts.items():
        meaning = by_suffix[(part["suffix"] or "").strip()]
        is_negative = "-" in part["sign"] + part["end"] or "(" in part["sign"]
        found.meanings[notation] = Meaning(-1 if is_negative else meaning.sign, meaning.power, _side(part))
    currencies = sorted({part[end] for part in parts.values() for end in ("before", "after") if part[end]})
    if len(currencies) > 1:
        found.rival_units = currencies
    found.guesses += [f"the unit {currency!r}" for currency in currencies]
    if any(map(_side, parts.values())):
        found.guesses.append("limits, such as <5, as just beyond their number")
    return found


def _side(part: re.Match[str]) -> int:
    limit = part["limit"] or ">" * (part["end"] == "+")
    return 0 if not limit else -1 if limit[0] in "<≤" else 1


def _suffix_meanings(spaced: Counter[str], name: str, found: Conventions) -> dict[str, Meaning]:
    """The suffixes that belong to the column's numbers. What was guessed about them goes into `found`."""
    meanings = {"": Meaning(), "%": Meaning(power=-2)}
    rows: Counter[str] = Counter()
    for suffix, count in spaced.items():
        rows[suffix.strip()] += count
    others = sorted(rows.keys() - meanings.keys())
    if not others:
        return meanings
    if len(rows) == 1:
        found.guesses.append(f"the unit {others[0]!r}")
        return {others[0]: Meaning()}

    flags = sorted({suffix.strip() for suffix in spaced if re.fullmatch(FLAG, suffix)}) if rows[""] else []
    # B alone is more often a letter, as in the house number 221B.
    powers = [suffix for suffix in others if suffix in POWERS]
    powers = [] if powers == ["B"] else powers
    ledger = [suffix for suffix in others if suffix in LEDGER]
    units = [suffix for suffix in others if suffix not in {*flags, *powers, *ledger}]
    if units and 2 * sum(rows[suffix] for suffix in others) > rows.total():
        if len(others) > 1:
            found.rival_units = others
        bare = rows.total() - rows[units[0]]
        found.warnings.append(
            f"{name!r} is read in {units[0]!r}, though {bare:,} of its values do not say so."
        )
        return meanings | dict.fromkeys(others, Meaning())
    if units and sum(rows[suffix] for suffix in units) >= sum(rows[suffix] for suffix in others) / 2:
        # Among 2A and 3C, 5K is no number.
        return meanings

    if flags:
        count = sum(rows[flag] for flag in flags)
        found.warnings.append(
            f"{name!r} is numeric; the flags on {count:,} values are ignored: {listed(flags)}."
        )
    found.guesses += [f"{suffix} as {10 ** POWERS[suffix]:,}" for suffix in powers]
    # Where only credits are marked, they are what is taken off.
    negative = [suffix for suffix in ledger if suffix.upper() == "DR"] or ledger
    found.guesses += [f"{suffix} as negative" for suffix in negative]
    return (
        meanings
        | dict.fromkeys(flags, Meaning())
        | {suffix: Meaning(power=POWERS[suffix]) for suffix in powers}
        | {suffix: Meaning(sign=-1 if suffix in negative else 1) for suffix in ledger}
    )
