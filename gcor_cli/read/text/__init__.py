"""Words to numbers, dates and categories."""
