"""The scores of a table's pairs, which `diff` and a limit on drift compare."""
