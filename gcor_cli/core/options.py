"""What a run can be told, and the defaults."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, Literal, TypedDict, get_args

from gcor_cli.core.errors import GcorError
from gcor_cli.core.limits import LEAST_MEMORY, MAX_K, MAX_THREADS
from gcor_cli.core.progress import Progress

Missing = Literal["keep", "pairwise", "casewise"]
Estimator = Literal["auto", "plugin", "corrected", "adjusted"]
Engine = Literal["auto", "polars", "dense"]
Decimal = Literal["point", "comma"]
Kind = Literal["numeric", "temporal", "categorical", "nested", "ordered"]
Measure = Literal[
    "gcor",
    "pred",
    "distance",
    "explained",
    "rho",
    "psi",
    "chi2",
    "contingency",
    "cramers-v",
    "cramers-v-corrected",
    "mutual-information",
    "uncertainty",
    "linfoot",
    "pearson",
    "spearman",
]
Order = Literal["table", "cluster"]
Flag = Literal["thin", "chance", "missingness", "nonlinear", "coarse", "few", "trend"]
FLAGS: tuple[Flag, ...] = get_args(Flag)
# For a view that has only adjusted scores. `thin` is about the published one.
ADJUSTED_FLAGS: tuple[Flag, ...] = tuple(flag for flag in FLAGS if flag != "thin")

# How many pairs a table for people shows unless told otherwise.
TOP_PAIRS = 20
# How far either way a picture of lags goes unless told otherwise.
SHOWN_LAGS = 12
# The adjusted scores that count as the same information, a leak and a drift, unless told otherwise.
REDUNDANT = 0.9
MAX_PRED = 0.9
MAX_DRIFT = 0.1


@dataclass(frozen=True, kw_only=True)
class _Group:
    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            if option.default == ():
                object.__setattr__(self, option.name, as_texts(option.name, value))
            elif option.type in (str | None, bool | None, bool) and not isinstance(value, option.type):  # type: ignore[arg-type]
                raise GcorError(f"`{option.name}` cannot be {value!r}.")


@dataclass(frozen=True, kw_only=True)
class Reading(_Group):
    """Which rows and columns there are, and how their text is understood."""

    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    numeric: Sequence[str] = ()
    where: str | None = None
    sample: int | None = None
    seed: int = 0
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    keep_rows: bool = False
    encoding: str | None = None
    null: Sequence[str] = ()
    null_in: Sequence[str] = ()
    """Each is a column's name or a glob, `=`, and a code that means missing there."""
    date_format: Sequence[str] = ()
    decimal: Decimal | None = None
    sheet: str | None = None
    table: str | None = None
    query: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.null_in, Mapping):
            codes = [
                f"{name}={code}" for name, some in self.null_in.items() for code in as_texts("null_in", some)
            ]
            object.__setattr__(self, "null_in", codes)
        super().__post_init__()
        if bad := [entry for entry in self.null_in if not all(entry.rpartition("="))]:
            raise GcorError(f"`null_in` takes a column and a code, as in 'age=99', not {bad[0]!r}.")
        if self.table is not None and self.query is not None:
            raise GcorError("`table` and `query` cannot go together.")
        require_count("sample", self.sample, 2)
        require_count("seed", self.seed, 0)
        require_count("skip_rows", self.skip_rows, 0)
        if self.decimal is not None:
            require_choice("decimal", self.decimal, Decimal)
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise GcorError(f"`separator` must be one ASCII character or 'tab', not {self.separator!r}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise GcorError(f"`encoding`: Python has no text codec named {self.encoding!r}.") from error


@dataclass(frozen=True, kw_only=True)
class Method(_Group):
    """How columns are binned and pairs are scored."""

    k: int | Literal["scan"] | None = None
    cell_size: int = 50
    missing: Missing = "keep"
    estimator: Estimator = "auto"
    min_support: int = 20
    count: str | None = None
    weight: str | None = None
    given: Sequence[str] = ()
    time: Sequence[str] = ()
    unit: Sequence[str] = ()
    """If these two are empty, they are found from the data."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count is not None and self.weight is not None:
            raise GcorError("`count` and `weight` cannot go together.")
        require_count("k", None if self.k == "scan" else self.k, 2, MAX_K, ", or 'scan'")
        require_count("cell_size", self.cell_size, 1)
        require_choice("missing", self.missing, Missing)
        require_choice("estimator", self.estimator, Estimator)
        require_count("min_support", self.min_support, 0)

    @property
    def drops_missing(self) -> bool:
        return self.missing == "pairwise"

    @property
    def estimator_in_use(self) -> Estimator:
        """A scan compares values of k, and strata are small: both need chance taken away."""
        return "adjusted" if self.estimator == "auto" and (self.k == "scan" or self.given) else self.estimator

    def refuse(self, job: str, *options: str) -> None:
        for option in options:
            if getattr(self, option):
                raise GcorError(f"`{option}` does not work with {job}.")


@dataclass(frozen=True, kw_only=True)
class Resources(_Group):
    """Where the work runs. No result depends on these."""

    engine: Engine = "auto"
    threads: int | None = None
    memory: int | str | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("engine", self.engine, Engine)
        require_count("threads", self.threads, 1, MAX_THREADS)
        if self.memory is not None:
            bytes_in(self.memory)


class Options(TypedDict, total=False):
    """The keywords that every function takes: the fields of the three groups above, and `progress`."""

    columns: Sequence[str]
    exclude: Sequence[str]
    categorical: Sequence[str]
    numeric: Sequence[str]
    where: str | None
    sample: int | None
    seed: int
    separator: str | None
    header: bool | None
    skip_rows: int | None
    keep_rows: bool
    encoding: str | None
    null: Sequence[str]
    null_in: Sequence[str] | Mapping[str, str | Sequence[str]]
    date_format: Sequence[str]
    decimal: Decimal | None
    sheet: str | None
    table: str | None
    query: str | None
    k: int | Literal["scan"] | None
    cell_size: int
    missing: Missing
    estimator: Estimator
    min_support: int
    count: str | None
    weight: str | None
    given: Sequence[str]
    time: Sequence[str]
    unit: Sequence[str]
    engine: Engine
    threads: int | None
    memory: int | str | None
    scheduler: str | None
    progress: Progress


DEFAULTS = {option.name: option.default for group in (Method, Reading, Resources) for option in fields(group)}


def grouped(options: Mapping[str, Any]) -> tuple[Reading, Method, Resources]:
    if unknown := options.keys() - DEFAULTS:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}")

    def own(group: type[_Group]) -> dict[str, Any]:
        return {option.name: options[option.name] for option in fields(group) if option.name in options}

    return Reading(**own(Reading)), Method(**own(Method)), Resources(**own(Resources))


def as_texts(option: str, value: Any) -> tuple[str, ...]:
    # A lone string is a Sequence[str] too, and would be read letter by letter.
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    # pandas labels columns by integers unless told otherwise.
    if not all(isinstance(item, str | Integral) and not isinstance(item, bool) for item in items):
        raise GcorError(f"`{option}` must be text, or a list of texts, not {value!r}.")
    return tuple(map(str, items))


def bytes_in(size: int | str) -> int:
    """2G is two billion bytes, and 2Gi is 2 × 1024³."""
    match = re.fullmatch(r"(\d+\.?\d*) ?(?:([kmgt])(i?))?b?", str(size).lower())
    count = match and float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    if not count or count < LEAST_MEMORY:
        raise GcorError(
            f"`memory` must be a size of at least {LEAST_MEMORY // 10**6}M, such as 2G, not {size!r}."
        )
    return int(count)


def require_choice(option: str, value: str, literal: object) -> None:
    if value not in get_args(literal):
        raise GcorError(f"`{option}` must be one of {', '.join(get_args(literal))}, not {value!r}.")


def require_count(option: str, value: object, least: int, most: int = 2**63 - 1, other: str = "") -> None:
    if value is None or (
        isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most
    ):
        return
    span = f"from {least} to {most:,}" if most < 2**63 - 1 else f"of at least {least}"
    raise GcorError(f"`{option}` must be a whole number {span}{other}, not {value!r}.")


def require_share(option: str, value: object) -> None:
    if value is not None and (
        isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1
    ):
        raise GcorError(f"`{option}` must be from 0 to 1, not {value!r}.")
