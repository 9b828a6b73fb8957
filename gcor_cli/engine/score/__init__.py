"""Counts to scores, and their tests."""
