"""What every layer shares. Only `arrays` imports anything heavy, so `--help` can read the rest."""
