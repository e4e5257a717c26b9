"""Every metric, and a way to call each with the same arguments."""

import inspect
from functools import partial

import skutility as su
from tests.input_table import whole_numbers

Y, PRED = whole_numbers()


UTILITY = su.Utility(loss="bounded").fit(Y)


WITHOUT_UTILITY = ("make_utility_scorer", "make_crps_scorer", "crps", "alarm_table")


METRICS = [getattr(su, n) for n in su.metrics.__all__ if n not in WITHOUT_UTILITY]


def parameters(metric):
    return inspect.signature(metric).parameters


def bound(metric, utility=UTILITY, scale=1):
    keyword = "utility" if "utility" in parameters(metric) else "relevance"
    options = {"tolerance": 12.5 * scale} if "tolerance" in parameters(metric) else {}
    return partial(metric, **{keyword: utility}, **options)
