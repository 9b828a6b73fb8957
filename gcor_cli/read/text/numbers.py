"""Numbers as people write them: 1,234.5 and 1.234,5, with signs, currencies and percents."""

import re

import polars as pl

from gcor_cli.read.text.words import to_ascii

CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿₫]|USD|EUR|GBP|JPY|CHF|kr|zł|円)"
BEFORE = rf"^\(?[-+]? ?(?:{CURRENCY} ?)?[-+(]?"
AFTER = rf"\)? ?(?:{CURRENCY}|%)?[)-]?$"
WITH_UNIT = re.compile(
    rf"[-+−(]?(?:({CURRENCY}) ?[-\d.,]+\)?|[\d.,]*\d\s?({CURRENCY}|(?:[^\W\d_]|[°℃/²³]){{1,8}}))"
)
GROUP_MARKS = {".": ", '’", ",": ". '’"}


def _pattern(decimal: str) -> str:
    group = f"[{GROUP_MARKS[decimal]}]"
    # Groups of two are the Indian style: 12,34,567.
    whole = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}|[0-9]+"
    return rf"{BEFORE}((?:(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?){AFTER}"


PATTERNS = {decimal: _pattern(decimal) for decimal in GROUP_MARKS}


def is_number(text: pl.Series) -> pl.Series:
    return text.str.contains(PATTERNS["."]) | text.str.contains(PATTERNS[","])


def usual_units(text: pl.Series) -> set[str]:
    """The units or currencies, as in `12.5 kg` and `$5`, if most of these words have one."""
    probe = text.gather_every(len(text) // 200 + 1).to_list()
    units = [match[1] or match[2] for word in probe if (match := WITH_UNIT.fullmatch(word))]
    return set(units) if 2 * len(units) > len(probe) else set()


def parse_both(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The words as floats, read with a decimal point and with a decimal comma. Null where they are not."""
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == (text == "").sum():
        values = whole.cast(pl.Float64)
        return values, values
    text = to_ascii(text)
    return _parse(text, "."), _parse(text, ",")


def parse_exact(text: pl.Series) -> pl.Series:
    """Whole numbers as integers, for those too large for a float to tell apart."""
    bare = to_ascii(text).str.replace(r"[.,]0{1,2}$", "").str.replace_all("[,. '’]", "")
    return bare.cast(pl.Int128, strict=False)


def _parse(text: pl.Series, decimal: str) -> pl.Series:
    plain = text
    if decimal == ",":
        plain = text.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    values = plain.cast(pl.Float64, strict=False).fill_nan(None)
    rest = values.is_null().arg_true()
    rest = rest.filter(text.gather(rest).str.contains(PATTERNS[decimal]))
    return values.scatter(rest, _parse_decorated(text.gather(rest), decimal)) if len(rest) else values


def _parse_decorated(text: pl.Series, decimal: str) -> pl.Series:
    digits = text.str.extract(PATTERNS[decimal]).str.replace_all(f"[{GROUP_MARKS[decimal]}]", "")
    size = digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    size = (size / 100).zip_with(text.str.contains("%", literal=True), size)
    return (-size).zip_with(text.str.contains(r"^[^0-9]*[-(]|-$"), size)
