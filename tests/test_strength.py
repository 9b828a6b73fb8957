"""The learned statistics, against plain loops."""

import json
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest

import gcor_cli
from gcor_cli.gate.baseline.file import lines


def history(table, **options):
    document = json.loads("".join(lines(gcor_cli.baseline(table, batch="batch", **options))))
    return {
        (name, *columns): values
        for name, columns, *_, values in document["learned"]["records"][""]["history"]
    }


def naive_strength(x, y):
    ranks = (np.argsort(np.argsort(y)) + 0.5) / len(y)
    ordered, step = ranks[np.argsort(x)], -(-len(x) // 50)
    near = np.minimum((ordered[step:] - ordered[:-step]) ** 2, 0.16).mean()
    return 1 - near / np.minimum(np.subtract.outer(ranks, ranks) ** 2, 0.16).mean()


def test_strength_is_on_one_scale_at_any_size(random):
    batches = [random.normal(size=(2, rows)) for rows in (400, 1000, 3000)]
    batches = [pl.DataFrame({"x": x, "y": x**2 + 0.2 * noise, "batch": len(x)}) for x, noise in batches]
    found = history(pl.concat(batches))["strength", "x", "y"]
    assert found == pytest.approx([naive_strength(own["x"], own["y"]) for own in batches], abs=0.02)
    assert np.ptp(found) < 0.06


def test_the_counts_of_a_batch(random):
    key = random.integers(60, size=4000)
    answer = np.where(random.random(4000) < 0.002, 9, key % 7)
    amount = [None if draw < 0.1 else round(10 ** (3 * draw)) for draw in random.random(4000)]
    table = pl.DataFrame({"key": key, "answer": answer, "amount": amount, "batch": np.arange(4000) % 2})
    found = history(table)
    for at, batch in enumerate(table.partition_by("batch")):
        amounts, answers = batch["amount"].drop_nulls(), defaultdict(Counter)
        for x, y in zip(batch["key"], batch["answer"], strict=True):
            answers[x][y] += 1
        expected = {
            ("duplicates",): 1 - len(set(batch.rows())) / 2000,
            ("missing", "amount"): 1 - len(amounts) / 2000,
            ("commonest", "amount"): max(Counter(amounts).values()) / len(amounts),
            ("distinct", "amount"): len(set(amounts)),
            ("large", "amount"): 10 ** (round(4 * np.log10(amounts.quantile(0.9))) / 4),
            ("exceptions", "key", "answer"): sum(own.total() - max(own.values()) for own in answers.values())
            / 2000,
        }
        for statistic, value in expected.items():
            assert np.broadcast_to(found[statistic], 2)[at] == pytest.approx(value, rel=0.05), statistic
