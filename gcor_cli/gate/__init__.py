"""The gate: rules, baselines, and what changed between two tables (docs/checks.md)."""
