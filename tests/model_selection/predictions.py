"""A target, and predictions that raise more or fewer alarms."""

import numpy as np

from skutility import ControlPointRelevance

HIGH = ControlPointRelevance([(0, 0), (10, 1)])


def alarms(hits, false_alarms, events=10, others=40):
    """Return predictions for ``TARGET``; a hit earns 1 and any error costs 0.5."""
    raised = np.r_[np.arange(events) < hits, np.arange(others) < false_alarms]
    return 10.0 * raised


TARGET = alarms(10, 0)
