"""The formulas: arrays in, arrays out, vectorised over many pairs at once (docs/method.md)."""
