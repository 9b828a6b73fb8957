"""The `Dataset`: columns binned once, then counted and scored for any number of questions."""
