"""Plain counts of events and alarms."""

import math

from numpy.typing import ArrayLike
from sklearn.utils import Bunch

from skutility._input import as_row_values, as_target, check_choice, check_lengths


def alarm_table(
    y_true: ArrayLike, y_pred: ArrayLike, *, limit: ArrayLike, extremes: str = "high"
) -> Bunch:
    """Count the events, y ≥ limit, against the alarms, ŷ ≥ limit.

    Read more in the :doc:`guide </operation>`.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        True and predicted values, matched by position.
    limit : float or array-like of shape (n_samples,)
        The value at which an event, and an alarm, begins.
    extremes : {"high", "low"}, default="high"
        With ``"low"``, both are at or below the limit.

    Returns
    -------
    sklearn.utils.Bunch
        By key or attribute: the counts ``hits``, ``misses``, ``false_alarms`` and
        ``correct_rejections``; ``hit_rate``, the share of events with an alarm; and
        ``false_alarm_ratio``, the share of alarms without an event. A ratio whose
        denominator is 0 is NaN.

    See Also
    --------
    skutility.AlarmUtility : Gives each of these outcomes a payoff.
    skutility.plot.ReliabilityDisplay : Checks the predicted probabilities of the event.

    Examples
    --------
    >>> from skutility import alarm_table
    >>> table = alarm_table([12, 15, 3, 4], [11, 8, 2, 5], limit=10)
    >>> table.hits, table.misses, table.hit_rate, table.false_alarm_ratio
    (1, 1, 0.5, 0.0)
    """
    check_choice(extremes, "extremes", ("high", "low"))
    true, pred = as_target(y_true, "y_true"), as_target(y_pred, "y_pred")
    check_lengths(y_true=len(true), y_pred=len(pred))
    at = as_row_values(limit, "limit", len(true))
    event, alarm = (v >= at if extremes == "high" else v <= at for v in (true, pred))
    hits, events, alarms = (int(m.sum()) for m in (event & alarm, event, alarm))
    return Bunch(
        hits=hits,
        misses=events - hits,
        false_alarms=alarms - hits,
        correct_rejections=len(true) - events - alarms + hits,
        hit_rate=hits / events if events else math.nan,
        false_alarm_ratio=(alarms - hits) / alarms if alarms else math.nan,
    )
