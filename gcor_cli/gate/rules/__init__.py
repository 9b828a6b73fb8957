"""A module for each rule: its parameters, what it needs of the data, its judgement and its wording."""
