"""How often `--by` reports a contrast between random groups, for the tests."""

import numpy as np

import gcor_cli

SHARES = ((0.9, 0.1), (0.7, 0.2, 0.07, 0.03), (0.97, 0.02, 0.01))


def contrasts(table, groups):
    return gcor_cli.pairs(table.with_columns(segment=groups), by="segment", top=20, brief=True).contrasts


def false_alarms(table, runs):
    """How many runs with random groups of unequal sizes report any contrast."""
    random = np.random.default_rng(0)
    drawn = (SHARES[run % len(SHARES)] for run in range(runs))
    return sum(bool(contrasts(table, random.choice(len(own), table.height, p=own))) for own in drawn)
