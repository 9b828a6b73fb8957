"""Sizes past which a job is refused at once. docs/scale.md lists them for users."""

from gcor_cli.core.errors import GcorError

MAX_COLUMNS = 100_000
MAX_PAIRED_COLUMNS = 20_000
MAX_MATRIX_COLUMNS = 10_000
MAX_LISTED_COLUMNS = 4_000
MAX_LISTED_PAIRS = MAX_LISTED_COLUMNS * (MAX_LISTED_COLUMNS - 1) // 2
MAX_GROUPS = 200
MAX_DIRECT_COLUMNS = 2_000
MAX_REPORT_COLUMNS = 2_000
MAX_STRUCTURE_COLUMNS = 2_000
LEAST_MEMORY = 400 * 10**6
MAX_THREADS = 1024
MAX_K = 10_000
MAX_LINE_BYTES = 16 * 2**20

# What results take while they are made, by peak RSS. Adjusted scores load scipy, and need room for a tile.
RANKING_BYTES = 80 * 10**6
MATRIX_CELL_BYTES, RANKED_CELL_BYTES = 12, 30
SCORED_PAIR_BYTES, LISTED_PAIR_BYTES = 20, 900
SEARCHED_CELL_BYTES = 130


def require_columns(count: int, limit: int, job: str, remedy: str) -> None:
    if count > limit:
        raise GcorError(
            f"{count:,} columns are too many for {job}; the limit is {limit:,}. "
            f"Use {remedy}, or choose fewer with `columns`."
        )
