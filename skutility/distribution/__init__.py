"""What may happen: a distribution of y for each row. It knows nothing of utility."""

from skutility.distribution._corrections import (
    Scaling as Scaling,
    TypicalError as TypicalError,
)
from skutility.distribution._distribution import (
    Distribution,
    as_distribution as as_distribution,
    quantiles_at as quantiles_at,
    row_blocks as row_blocks,
    unchecked as unchecked,
)
from skutility.distribution._held_out import ResidualSource as ResidualSource
from skutility.distribution._places import (
    LightModels as LightModels,
    Locator as Locator,
)
from skutility.distribution._regressor import (
    METHODS as METHODS,
    DistributionRegressor,
    check_method as check_method,
)
from skutility.distribution._source import (
    Chart as Chart,
    ConstantSource as ConstantSource,
    Family as Family,
    Located as Located,
    Source as Source,
)
from skutility.distribution._trees import ResidualTrees as ResidualTrees
from skutility.distribution._trend import ResidualTrend as ResidualTrend
from skutility.distribution._windows import bracket as bracket, quantiles as quantiles

# Only these are public; the other names are for the other rooms.
__all__ = ["Distribution", "DistributionRegressor"]
