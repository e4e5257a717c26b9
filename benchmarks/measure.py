"""Timing, memory and table helpers for the benchmarks."""

import timeit
import tracemalloc
from collections.abc import Callable, Iterable, Sequence


def seconds(work: Callable[[], object], repeat: int = 3) -> float:
    """Return the best of several runs."""
    return min(timeit.repeat(work, number=1, repeat=repeat))


def peak_megabytes(work: Callable[[], object]) -> float:
    """Return the most memory that Python and NumPy hold at once during the work."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, with three decimals for floats."""
    print()
    for row in (header, ["---"] * len(header), *rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row)
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
