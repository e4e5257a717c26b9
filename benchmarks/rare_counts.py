"""Check the default relevance against the published numbers of rare cases.

The numbers are those of Branco, Torgo and Ribeiro, "Pre-processing Approaches for
Imbalanced Distributions in Regression", for φ > 0.8.
"""

from benchmarks.measure import print_table
from benchmarks.protocol import data_parser, read_frames
from skutility import BoxplotRelevance

PUBLISHED = {
    "a1": 28,
    "a2": 22,
    "a3": 32,
    "a4": 31,
    "a6": 33,
    "a7": 27,
    "Abalone": 679,
    "Accel": 89,
    "availPwr": 157,
    "bank8FM": 288,
    "boston": 65,
    "cpuSm": 713,
    "fuelCons": 164,
    "heat": 664,
    "maxTorque": 129,
}


def main() -> None:
    found = {
        name: int((BoxplotRelevance().fit_transform(y) > 0.8).sum())
        for name, (_, y) in read_frames(data_parser(__doc__).parse_args().data).items()
    }
    rows = [[name, n, PUBLISHED.get(name, "")] for name, n in found.items()]
    print_table(["Data set", "Rare cases", "Published"], rows)
    known = [name for name in found if name in PUBLISHED]
    if wrong := [name for name in known if found[name] != PUBLISHED[name]]:
        raise SystemExit(f"Not as published: {', '.join(wrong)}")
    print(f"\n{len(known)} of the {len(PUBLISHED)} published counts checked and equal.")


if __name__ == "__main__":
    main()
