"""Tests for rows in time, on real series and panels from unrelated sources. docs/time.md has the method."""

import time
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl

import gcor_cli
from benchmarks.harness import heading, row
from benchmarks.tables import real

SERIES = {
    "Tuned on": """AER/GoldSilver:gold AER/DutchSales:value AER/USMacroSWM:production DAAG/edcT:Deuterium
        datasets/EuStockMarkets:DAX datasets/sunspots:value Ecdat/Garch:dm Ecdat/Irates:r12 forecast/gas:value
        fpp2/elecdemand:Temperature fpp2/goog:value ggplot2/economics:uempmed ISLR/Weekly:Volume
        stevedata/coffee_price:arabica texmex/summer:O3 AER/MarkPound:value datasets/treering:value""",
    "Held out": """AER/DJFranses:value AER/MSCISwitzerland:dat AER/FrozenJuice:price DAAG/mdbAVtJtoD:value
        DAAG/SP500close:dat Ecdat/Yen:s Ecdat/Mishkin:pai3 forecast/taylor:x fpp2/departures:permanent
        fpp2/usmelec:value HistData/Prostitutes:count quantreg/MelTemp:value quantreg/gasprice:value
        Stat2Data/KeyWestWater:WaterTemp stevedata/LOTI:value stevedata/ukg_eeri:value fpp2/auscafe:value
        Ecdat/CRSPday:ibm""",
}
PANELS = {
    "Tuned on": """AER/Fatalities:state:year:beertax gapminder/gapminder:country:year:lifeExp
        plm/Produc:state:year:unemp wooldridge/wagepan:nr:year:lwage Ecdat/Crime:county:year:crmrte
        plm/Cigar:state:year:sales datasets/ChickWeight:Chick:Time:weight""",
    "Held out": """AER/Guns:state:year:violent plm/EmplUK:firm:year:emp plm/LaborSupply:id:year:lnwg
        plm/Snmesp:firm:year:y plm/SumHes:country:year:sr AER/Municipalities:municipality:year:expenditures
        AER/USSeatBelts:state:year:fatalities Ecdat/PatentsRD:fi:year:rdexp""",
}
SIZES, DRAWS, LAGS, LEVEL = (100, 400, 1500), 6, 12, 0.05
PAIRS = 900
UNITS, PERIODS = 40, 7


@cache
def _table(name):
    return real(*name.split("/"))


def _series(which):
    named = (own.split(":") for own in SERIES[which].split())
    return [_table(name)[column].drop_nulls().cast(float).to_numpy() for name, column in named]


def _windows(which, rows, random):
    """A stretch of each series that is long enough, with a mean of 0 and a deviation of 1."""
    long = (own for own in _series(which) if len(own) >= rows)
    cut = (own[(start := random.integers(len(own) - rows + 1)) : start + rows] for own in long)
    return [(own - own.mean()) / own.std() for own in cut]


def _dated(columns, random):
    """By month, as most of the short series are. The rows are shuffled."""
    steps = np.arange(len(columns[0]))
    dates = steps.astype("datetime64[M]" if len(steps) < 1000 else "datetime64[D]").astype("datetime64[D]")
    frame = pl.DataFrame({f"c{at}": own for at, own in enumerate(columns)}).with_columns(date=dates)
    return frame[random.permutation(len(steps))]


def _panel(name, random):
    name, unit, period, column = name.split(":")
    wide = _table(name).sort(period).pivot(period, index=unit, values=column).sort(unit).drop(unit).to_numpy()
    start = random.integers(wide.shape[1] - PERIODS + 1)
    whole = [
        own for own in (wide[:, start:][:, :PERIODS], wide[:, 1:][:, :PERIODS]) if own.shape[1] == PERIODS
    ]
    whole = max((own[~np.isnan(own).any(axis=1)] for own in whole), key=len)
    return whole[random.permutation(len(whole))[:UNITS]].ravel()


def _p_values(frame, **options):
    return gcor_cli.pairs(frame, columns="c*", **options).table["p_value"].to_list()


def _percent(hits):
    return f"{100 * np.mean(hits):.1f}"


def unrelated(which, size, **options):
    """The p-values of every pair. `size` is a number of rows, or None for panels."""
    random, found = np.random.default_rng(0), []
    while len(found) < PAIRS:
        if size:
            frame = _dated(_windows(which, size, random), random)
        else:
            columns = {f"c{at}": _panel(own, random) for at, own in enumerate(PANELS[which].split())}
            unit, period = np.divmod(np.arange(UNITS * PERIODS), PERIODS)
            frame = pl.DataFrame(columns).with_columns(shop=unit, year=2000 + period)
        found += _p_values(frame, **options)
    return np.array(found)


def _sums(which, random, rows=400):
    """Each series, with the sum of it and another."""
    own = _windows(which, rows, random)
    return [(x, x + own[(at + step) % len(own)]) for at, x in enumerate(own) for step in (1, 2, 5)]


def related(which):
    random = np.random.default_rng(1)
    return [_p_values(_dated(pair, random))[0] < LEVEL for _ in range(DRAWS) for pair in _sums(which, random)]


def planted_lags(which, curve):
    """y follows x by a lag, with noise of half of its spread taken from another real series."""
    random, hits = np.random.default_rng(2), []
    for _ in range(2 * DRAWS):
        own = _windows(which, 400 + LAGS, random)
        for at, x in enumerate(own):
            lag = int(random.integers(1, LAGS + 1))
            y = curve(x[LAGS - lag : -lag])
            frame = _dated([x[LAGS:], y / y.std() + own[at - 1][LAGS:] / 2], random)
            hits.append(gcor_cli.pairs(frame, columns="c*", lags=LAGS).table["lag"][0] == lag)
    return hits


def rows_in_time():
    heading("Percent of pairs", "", *SERIES, "Held out, as independent rows")
    for size in (*SIZES, None):
        title = f"Unrelated series of {size:,} rows" if size else "Unrelated panels"
        found = [
            *(unrelated(own, size) for own in SERIES),
            unrelated("Held out", size, time="none", unit="none"),
        ]
        row(f"{title}: p < 0.05", *(_percent(p < LEVEL) for p in found))
    row("y = x + another series: p < 0.05", *(_percent(related(own)) for own in SERIES), "")
    for title, curve in (("straight", np.positive), ("curved", np.square)):
        row(f"A {title} lag is named exactly", *(_percent(planted_lags(own, curve)) for own in SERIES), "")


def _by_blocks(x, y, random=np.random.default_rng(3), draws=199):  # noqa: B008 - one seeded stream
    """χ² in four bins, against y shuffled in blocks of √n rows."""
    left, right = (4 * own.argsort().argsort() // len(own) for own in (x, y))
    blocks = np.array_split(right, round(len(y) ** 0.5))
    orders = [range(len(blocks)), *(random.permutation(len(blocks)) for _ in range(draws))]
    tables = (np.bincount(4 * left + np.concatenate([blocks[at] for at in order])) for order in orders)
    squares = np.array([own @ own for own in tables])
    return np.mean(squares >= squares[0])


def _granger(x, y):
    """Either way, with four lags."""
    from statsmodels.tsa.stattools import grangercausalitytests

    tests = (grangercausalitytests(np.column_stack(own), [4])[4][0]["ssr_ftest"] for own in ((x, y), (y, x)))
    return 2 * min(test[1] for test in tests)


def peers_in_time():
    heading("Held-out series of 400 rows", "Test", "Unrelated, %", "Related, %", "Seconds for 18 series")
    random = np.random.default_rng(0)
    tables, sums = [_windows("Held out", 400, random) for _ in range(DRAWS)], _sums("Held out", random)
    tests = {
        "gcor": lambda own: _p_values(_dated(own, random)),
        "Block permutation": lambda own: [_by_blocks(*pair) for pair in combinations(own, 2)],
        "statsmodels' Granger test": lambda own: [_granger(*pair) for pair in combinations(own, 2)],
    }
    for name, test in tests.items():
        found, start = np.array([test(pair) for pair in sums]), time.perf_counter()
        chance = np.array([test(own) for own in tables])
        row(name, _percent(chance < LEVEL), _percent(found < LEVEL), (time.perf_counter() - start) / DRAWS)
