"""How the rows were drawn."""
