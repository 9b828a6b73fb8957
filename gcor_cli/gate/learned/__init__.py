"""Limits that are learned from past batches (docs/checks.md).

`batches` cuts a table, `measure` takes each batch's statistics, and a `Series` of them is kept. `limits` says
how far the next value may go, and `causes` turns what went too far into findings.
"""
