"""Keeping users' text as text."""

import re
from collections.abc import Mapping
from math import isnan
lazy from html import escape

# Control characters, the marks that reorder or break a line, and what XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# Users' text stands in quotes, and is matched only to be passed over.
PARAMETER = re.compile(r"""`(\w+)(?:=([^`]+)|(\(\)))?`|(?<!\w)(?:'(?:[^'\\]|\\.)*'|"[^"]*")""")
FLAGS_BY_NAME = {"k": "-k", "min_score": "--min", "flags": "--flag"}


def printable(text: str) -> str:
    """With every character that a terminal would act on spelt out, as in `\\x1b`."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def as_html(text: str) -> str:
    return escape(printable(text))


def number(value: float | None, digits: int = 3) -> str:
    """For people: a score with fixed decimals, and anything far from 1 with significant digits."""
    if value is None or isnan(value):
        return "–"
    if value == 0 or 10**-digits <= abs(value) < 1000:
        return f"{value:.{digits}f}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.1e}"


def flag_for(parameter: str) -> str:
    return FLAGS_BY_NAME.get(parameter) or f"--{parameter.replace('_', '-')}"


def in_flags(text: str, others: Mapping[str, str] | None = None) -> str:
    """The library's words, with each parameter as the command line spells it."""

    def spell(match: re.Match[str]) -> str:
        name, value, call = match.groups()
        if name is None:
            return match[0]
        if call or value == "False":
            return f"gcor {name}" if call else f"--no-{name}"
        flag = (others or {}).get(name) or flag_for(name)
        return flag if value in (None, "True") else " ".join([flag, value.strip("'")])

    return PARAMETER.sub(spell, text)


def percent(share: float | None) -> str:
    return "–" if share is None or isnan(share) else f"{share:.0%}"
