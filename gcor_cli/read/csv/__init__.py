"""The layout of delimited text: its separator, header and footer."""
