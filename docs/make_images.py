"""Draw the pictures in docs/images again: ``python docs/make_images.py``."""

import doctest
import re
import runpy
from functools import partial
from pathlib import Path
from unittest import mock

import matplotlib.pyplot as plt
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor

from skutility import UtilityWeightedRegressor, utility_ratio
from skutility.plot import (
    DecisionDisplay,
    RelevanceDisplay,
    SERCurveDisplay,
    UtilityCurveDisplay,
    UtilitySurfaceDisplay,
)

DOCS = Path(__file__).parent
# At 100 dots an inch this is the width of the docs' text. Files have twice as many.
WIDTH = 7.4


def save(name):
    plt.savefig(DOCS / "images" / f"{name}.png", dpi=200, metadata={"Software": None})
    plt.close("all")


def run_example(name):
    """Save an example's figure, and return its variables."""
    with mock.patch.object(plt, "show", partial(save, name)):
        return runpy.run_path(str(DOCS / "examples" / f"{name}.py"))


def draw_tutorial():
    """Run the tutorial's code as far as its figure."""
    page, names = (DOCS / "tutorial.md").read_text("utf-8"), {}
    for language, code in re.findall(
        r"^```(python|pycon)\n(.*?)^```$", page, re.M | re.S
    ):
        source = code if language == "python" else doctest.script_from_examples(code)
        exec(source.replace("plt.show()", ""), names)
        if plt.get_fignums():
            return save("tutorial")


def draw_curves(y_test, predictions, utility):
    _, axes = plt.subplots(1, 2, figsize=(WIDTH, 3.6), layout="constrained")
    for name, y_pred in predictions.items():
        SERCurveDisplay.from_predictions(
            y_test, y_pred, relevance=utility, name=name, ax=axes[0]
        )
        UtilityCurveDisplay.from_predictions(
            y_test, y_pred, utility=utility, name=name, ax=axes[1]
        )
    save("curves")


def draw_decisions(X_test, wrapped):
    _, axes = plt.subplots(1, 2, figsize=(WIDTH, 3.7), layout="constrained")
    for ax, name in zip(axes, ["Boosting", "Forest"], strict=True):
        DecisionDisplay.from_estimator(
            wrapped[name], X_test, name=name, limits=(0, 4), ax=ax
        )
    save("decisions")


def draw_overview(y_train, X_test, y_test, utility, plain, wrapped):
    _, (left, middle, right) = plt.subplots(
        1, 3, figsize=(WIDTH, 2.7), layout="constrained"
    )
    RelevanceDisplay.from_estimator(utility, y_train, limits=(0, 4), ax=left)
    left.get_legend().remove()
    left.set(xlabel="Simulated river level (m)", ylim=(0, 1.15), box_aspect=1)
    left.text(3.1, 1.04, "rare floods", ha="center", color="#0072B2")
    left.text(0.95, 1.04, "usual days", ha="center", color="0.3")

    UtilitySurfaceDisplay.from_utility(
        utility, limits=(0, 4), ax=middle, colorbar=False
    )
    middle.set(xlabel="True level (m)", ylabel="Predicted level (m)")
    middle.set_yticks(range(5))
    cases = {"hit": (3.3, 3.3), "miss": (3.2, 0.6), "false\nalarm": (0.7, 3.2)}
    for name, (true, predicted) in cases.items():
        text = f"{name}\n{utility([true], [predicted])[0]:+.1f}".replace("-", "−")
        color = "white" if name == "hit" else "black"
        middle.text(true, predicted, text, ha="center", va="center", color=color)

    for offset, label, color, models in [
        (-0.2, "plain", "0.65", plain),
        (0.2, "wrapped", "#0072B2", wrapped),
    ]:
        shares = [
            100 * utility_ratio(y_test, model.predict(X_test), utility=utility)
            for model in models.values()
        ]
        places = [index + offset for index in range(len(shares))]
        bars = right.bar(places, shares, 0.38, color=color, label=label)
        right.bar_label(bars, fmt="%.0f", fontsize="small")
    right.set_xticks(range(len(plain)), plain)
    right.set(ylabel="% of attainable utility", box_aspect=1)
    right.margins(y=0.35)
    right.legend(
        loc="upper center",
        ncols=2,
        fontsize="small",
        frameon=False,
        handlelength=1,
        columnspacing=1,
    )

    titles = ["1. Say what matters", "2. Price each prediction", "3. Earn more utility"]
    for ax, title in zip((left, middle, right), titles, strict=True):
        ax.set_title(title, fontsize=10.5, fontweight="bold")
    save("overview")


def main():
    plt.switch_backend("Agg")
    draw_tutorial()
    run_example("early_warning")
    run_example("backtest")
    run_example("find_rare_middle")
    run_example("choose_cost_ratio")
    run_example("run_a_study")
    run_example("flood_rules")
    floods = run_example("compare_models")
    X_train, y_train, X_test, y_test, utility = (
        floods[name] for name in ("X_train", "y_train", "X_test", "y_test", "utility")
    )
    forest = RandomForestRegressor(min_samples_leaf=10, random_state=0)
    plain = {
        "Ridge": floods["models"]["ridge"],
        "Forest": forest.fit(X_train, y_train),
        "Boosting": floods["models"]["boosting"],
    }
    wrapped = {
        name: UtilityWeightedRegressor(clone(model), utility=utility, random_state=0)
        for name, model in plain.items()
    }
    for model in wrapped.values():
        model.fit(X_train, y_train)
    draw_curves(y_test, floods["predictions"], utility)
    draw_decisions(X_test, wrapped)
    draw_overview(y_train, X_test, y_test, utility, plain, wrapped)


if __name__ == "__main__":
    main()
