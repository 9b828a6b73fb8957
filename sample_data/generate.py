"""Writes bike_hire.csv and bike_hire.parquet: invented hourly counts of a bike hire scheme.

Several of its relations are invisible to Pearson's r. README.md in this folder lists them.
"""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 5_000


def bump(values: np.ndarray, centre: float, width: float) -> np.ndarray:
    return np.exp(-(((values - centre) / width) ** 2))


def bike_hire(seed: int = 2025) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    day, hour = np.divmod(np.sort(random.choice(365 * 24, ROWS, replace=False)), 24)
    season = -np.cos(2 * np.pi * (day - 5) / 365)
    temperature = 15 + 11 * season + 3 * bump(hour, 14, 5) + random.normal(0, 2.5, ROWS)
    weather = random.choice(["clear", "cloudy", "rain", "storm"], ROWS, p=[0.5, 0.3, 0.15, 0.05])
    is_wet = np.isin(weather, ["rain", "storm"])
    demand = 0.04 + bump(hour, 7.5, 1.6) + 0.8 * bump(hour, 16.5, 1.8) + 0.25 * bump(hour, 12, 3)
    hires = random.poisson(300 * demand * (0.5 + 0.5 * bump(temperature, 18, 10)) * np.where(is_wet, 0.55, 1))
    # The depot is heated in the cold and cooled in the heat.
    energy = 20 + 0.3 * (temperature - 16) ** 2 + random.normal(0, 3, ROWS)
    wind = random.gamma(3, 1.3, ROWS)
    gauge_failed = random.random(ROWS) < np.where(weather == "storm", 0.9, 0.005)
    return pl.DataFrame(
        {
            "record": [f"R{number:05}" for number in random.permutation(ROWS)],
            "date": np.datetime64("2025-01-01") + day.astype("m8[D]"),
            "hour": hour,
            "weather": weather,
            "temperature_c": temperature.round(1),
            "wind_ms": pl.Series(np.where(gauge_failed, np.nan, wind.round(1)), nan_to_null=True),
            "rain_mm": np.where(is_wet, 0.1 + random.exponential(2, ROWS), 0).round(1),
            "depot_kwh": energy.round(1),
            "hires": hires,
            "revenue": (hires * random.normal(2.4, 0.2, ROWS)).round(2),
            "operator": random.choice(["north", "south", "river"], ROWS),
        }
    )


if __name__ == "__main__":
    table = bike_hire()
    table.write_csv(Path(__file__).with_name("bike_hire.csv"))
    table.write_parquet(Path(__file__).with_name("bike_hire.parquet"))
