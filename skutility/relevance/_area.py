"""The area under a relevance curve, by adaptive quadrature."""

import numpy as np
from numpy.polynomial import legendre

from skutility._input import Floats, blocks
from skutility.relevance._curve import Curve

# Lobatto's rule of six nodes on [0, 1]. Two are the ends, so it cannot overlook a step.
_ROOTS = np.r_[-1, np.sort(legendre.Legendre.basis(5).deriv().roots().real), 1]
_NODES, _POLYNOMIALS = (_ROOTS + 1) / 2, legendre.legvander(_ROOTS, 5).T
_WEIGHTS = 1 / (30 * _POLYNOMIALS[5] ** 2)
# The mean of φ, and the two terms by which it departs from a cubic. One of them alone
# would take a pair of steps that lie symmetrically for a smooth rise.
_RULES = (_WEIGHTS * _POLYNOMIALS)[[0, 4, 5]]
# A piece's error as a share of its gap's area, and the rounding error of φ.
_TOLERANCE, _NOISE = 1e-11, 1e-15
# These bound the memory and the time for a function that is rough everywhere.
_MAX_PIECES, _MAX_HALVINGS = 8000, 100


def antiderivative(curve: Curve, values: Floats) -> Floats:
    """Return ∫ φ up to each of these values of any shape, from one common start.

    φ is evaluated only between the least and the greatest of them.
    """
    points, index = np.unique(values, return_inverse=True)
    edges = np.union1d(points, curve.breaks(points[0], points[-1]))
    left, right = edges[:-1], edges[1:]
    areas = np.empty(len(left))
    for gaps in blocks(len(areas), _MAX_PIECES):
        areas[gaps] = _areas(curve, left[gaps], right[gaps])
    # From a start near zero, a far outlier does not round the other values away.
    start = np.abs(edges).argmin()
    total = np.r_[-areas[:start][::-1].cumsum()[::-1], 0, areas[start:].cumsum()]
    return total[edges.searchsorted(points)][index].reshape(values.shape)


def _areas(curve: Curve, left: Floats, right: Floats) -> Floats:
    """Integrate over each gap, halving its pieces until φ is a cubic on each."""
    done, gap = np.zeros(len(left)), np.arange(len(left))
    for _ in range(_MAX_HALVINGS):
        width = right - left
        phi = curve(np.minimum(left + _NODES[:, None] * width, right))
        area, even, odd = _RULES @ phi * width
        total = done + np.bincount(gap, area, len(done))
        # The nodes' positions are rounded too, which shows where φ is steep.
        noise = _NOISE * (width + np.abs(left * (phi[-1] - phi[0])))
        excess = np.abs(even) + np.abs(odd) - _TOLERANCE * total[gap] - noise
        rough = np.flatnonzero(excess > 0)
        if not len(rough):
            break
        rough = rough[np.argsort(excess[rough])[-_MAX_PIECES:]]
        area[rough] = 0
        done += np.bincount(gap, area, len(done))
        middle = left[rough] + width[rough] / 2
        left, right = np.r_[left[rough], middle], np.r_[middle, right[rough]]
        gap = np.tile(gap[rough], 2)
    return total
