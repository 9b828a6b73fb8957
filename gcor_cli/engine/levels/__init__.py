"""Columns to codes."""
