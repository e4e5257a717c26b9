"""Data with known rules, and a reader of printed rules that knows only the text."""

import ast
import re

import numpy as np
import pandas as pd

from skutility import AsymmetricCost, UtilityRuleRegressor

COST = AsymmetricCost(under=3)


def fitted(X, y, weights=None, **options):
    options = {"utility": COST, "cv": None, "random_state": 0} | options
    return UtilityRuleRegressor(**options).fit(X, y, weights)


def steps(n=200, noise=0.0, seed=0):
    """y is 1, but 5 where x0 > 6, and 9 where x1 > 4 too."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 10, size=(n, 3)).astype(float)
    y = np.where(X[:, 0] > 6, np.where(X[:, 1] > 4, 9.0, 5.0), 1.0)
    return X, y + rng.normal(0, noise, n)


def messy(n=300, seed=0, soils=("clay", "loam", "wet sand", "missing", "a, b", None)):
    """Return columns of every kind as lists, and a target that depends on them all."""
    rng = np.random.default_rng(seed)
    rain, level = rng.gamma(2, 10, n), rng.normal(0, 1e-3, n)
    gap, soil, thaw = (
        rng.random(n) < 0.15,
        rng.integers(len(soils), size=n),
        rng.random(n) < 0.4,
    )
    y = np.where(gap, 9, rain / 5) + 3e3 * np.abs(level) + 1.5 * soil + 4 * thaw
    columns = {
        "rain": [None if g else r for g, r in zip(gap, rain.tolist(), strict=True)],
        "level": level.tolist(),
        "soil": [soils[code] for code in soil],
        "thaw": thaw.tolist(),
    }
    return columns, y + rng.normal(0, 0.5, n)


def _label(text):
    if text == "missing":
        return None
    return ast.literal_eval(text) if re.match(r"['\"\d]|True|False", text) else text


def _holds(text, row):
    if match := re.fullmatch(r"\((.*) or missing\)", text):
        name = re.search(r"(\w+) [<>]=? \S+$", match[1])[1]
        return row[name] is None or _holds(match[1], row)
    if match := re.fullmatch(r"(\w+) (is not|is|not in|in) \{?(.*?)\}?", text):
        labels = map(_label, re.findall(r"'[^']*'|[^, ]+", match[3]))
        return (row[match[1]] in labels) != ("not" in match[2])
    name = re.search(r"(\w+) [<>]=? \S+$", text)[1]
    return row[name] is not None and eval(text, {}, row)


def follow(text, X):
    """Return each row's rules and their predictions, as a reader would find them."""
    rules = re.findall(r"(\d+): if (.*) then predict (\S+)", text)
    usual = {name: float(v) for name, v in re.findall(r"(\w+) as (\S+)[,.]", text)}
    found = []
    for cells in pd.DataFrame(X).to_dict("records"):
        row = {k: usual.get(k) if pd.isna(v) else v for k, v in cells.items()}
        found.append(
            [
                (int(number), float(value))
                for number, when, value in rules
                if all(_holds(part, row) for part in when.split(" and "))
            ]
        )
    return found
