"""From the distribution of y to the prediction of highest expected utility."""

from skutility.decision._best import best_prediction

__all__ = ["best_prediction"]
