"""A module for each command that looks at a table, with the class of its result."""
