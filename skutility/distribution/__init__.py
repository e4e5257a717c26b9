"""A distribution of y for each row, as a value. It knows nothing of models.

Start with ``Distribution`` in ``_distribution``. A ``Family`` builds one from a few
parameters for each row, and a ``Support`` lists the values that y can take. Scenarios
and totals join rows by the Gaussian copula in ``_copula``.
"""

from skutility.distribution._copula import scenarios
from skutility.distribution._correlation import fit_correlation
from skutility.distribution._distribution import (
    Distribution,
    as_distribution,
    check_levels,
    check_size,
    concatenate,
    interval_levels,
    mean_deviation,
    quantiles_at,
    row_blocks,
    unchecked,
)
from skutility.distribution._lattice import Lattice, OrdinalLattice
from skutility.distribution._levels import EDGES, LEVELS, MASSES, from_quantiles
from skutility.distribution._parametric import CERTAIN, Family, Parameters, RowBlock
from skutility.distribution._ranks import pit_interval
from skutility.distribution._support import Support, keeps_sign
from skutility.distribution._total import totals

# Only this is public; the other names are for the other packages.
__all__ = ["Distribution"]
