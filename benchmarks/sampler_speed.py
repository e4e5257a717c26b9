"""Time and memory of the samplers, and their speed against imbreg and resreg.

Run as ``python -m benchmarks.sampler_speed``. The data have 50 columns: 30 of floats,
8 of integers, 10 of categories and 2 of booleans. The rivals get the same rare rows,
with categories as integer codes for resreg and without missing values for either.
"""

import argparse
import sys
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.measure import peak_megabytes, print_table, seconds
from skutility import BoxplotRelevance, ControlPointRelevance
from skutility.sampling import SMOGN, SMOTER, WERCS, GaussianNoiseSampler, RandomSampler

THRESHOLD = 0.8


def make_data(n_rows: int, missing: bool) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    columns = {f"float{j}": rng.normal(size=n_rows) for j in range(30)}
    y = np.exp(0.5 * columns["float0"] + 0.5 * rng.normal(size=n_rows))
    for j in range(1, 6 if missing else 0):
        columns[f"float{j}"][rng.random(n_rows) < 0.05] = np.nan
    columns |= {f"int{j}": rng.poisson(10 * j + 1, n_rows) for j in range(8)}
    for j, n_labels in enumerate([3, 3, 4, 5, 7, 10, 12, 20, 50, 1000]):
        labels = pd.Series(rng.integers(n_labels, size=n_rows)).map("v{}".format)
        columns[f"label{j}"] = labels.astype("category") if j % 2 else labels
    columns |= {f"flag{j}": rng.random(n_rows) < 0.3 for j in range(2)}
    return pd.DataFrame(columns), y


def at_scale(n_rows: int) -> None:
    X, y = make_data(n_rows, missing=True)
    low, high = np.quantile(y, [0.59, 0.6])
    large_bin = ControlPointRelevance([(low, 0), (high, 1)])
    rows = []
    for relevance in (BoxplotRelevance(), large_bin):
        n_rare = np.count_nonzero(relevance.fit_transform(y) >= THRESHOLD)
        for Sampler in (SMOTER, SMOGN, GaussianNoiseSampler, RandomSampler, WERCS):
            work = partial(Sampler(relevance, random_state=0).fit_resample, X, y)
            time, memory = seconds(work, repeat=1), peak_megabytes(work)
            rows.append([Sampler.__name__, f"{n_rare:,}", f"{time:.2f}", round(memory)])
    print(f"\n{n_rows:,} × {X.shape[1]}, with missing values")
    print_table(["Sampler", "Rare rows", "Seconds", "Peak MB allocated"], rows)
    if sys.platform == "linux":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        print(
            f"\nPeak of the whole process, data and libraries included: {peak:.0f} MB"
        )


def against_rivals(n_rows: int) -> list[list[str]]:
    import imbreg
    import resreg

    X, y = make_data(n_rows, missing=False)
    nominal = np.flatnonzero(X.columns.str.startswith(("label", "flag")))
    labels = X.astype(dict.fromkeys(X.columns[nominal], "category"))
    codes = labels.assign(**{c: labels[c].cat.codes for c in X.columns[nominal]})
    array, phi = codes.to_numpy(dtype=float), BoxplotRelevance().fit_transform(y)
    control = imbreg.phi_control(y, extr_type="high")
    if not np.array_equal(imbreg.phi(y, control) >= THRESHOLD, phi >= THRESHOLD):
        raise SystemExit(
            "imbreg finds other rare rows, so the times would not compare."
        )
    pairs = {
        "SMOGN, imbreg": (
            lambda: SMOGN(random_state=0).fit_resample(labels, y),
            lambda: imbreg.smogn_regress(
                labels.assign(y=y), thr_rel=THRESHOLD, phi_ctrl=control, seed=0
            ),
        ),
        "SMOTER, resreg": (
            lambda: SMOTER(categorical_features=nominal, random_state=0).fit_resample(
                array, y
            ),
            lambda: resreg.smoter(
                array, y, phi, THRESHOLD, nominal=nominal, random_state=0
            ),
        ),
    }
    rows = []
    for name, works in pairs.items():
        ours, theirs = (seconds(work, repeat=1) for work in works)
        times = [f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"]
        rows.append([name, f"{n_rows:,}", *times])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--rival-rows", type=int, nargs="*", default=[2_000, 100_000])
    options = parser.parse_args()
    at_scale(options.rows)
    print_table(
        ["Method, rival", "Rows", "Ours (s)", "Rival (s)", "Rival / ours"],
        [row for n_rows in options.rival_rows for row in against_rivals(n_rows)],
    )


if __name__ == "__main__":
    main()
