"""Sizes past which a job is refused at once. docs/reading.md lists them for users."""

MAX_COLUMNS = 100_000
MAX_PAIRED_COLUMNS = 20_000
MAX_MATRIX_COLUMNS = 10_000
MAX_LISTED_COLUMNS = 4_000
MAX_LISTED_PAIRS = MAX_LISTED_COLUMNS * (MAX_LISTED_COLUMNS - 1) // 2
MAX_K = 10_000
MAX_LINE_BYTES = 16 * 2**20
