"""What holds exactly in a table, or almost: formulas, copies, keys and lookups (docs/structure.md).

They are found on a sample, counted on the whole table, and spelt in words. The package cannot be called
`structure`, since importing it would hide the function of that name.
"""
