"""Clean arrays, parameter checks and limits; the one home of data frames."""

from skutility._input._arrays import (
    DATE_TYPES,
    Floats,
    Indices,
    Mask,
    as_floats,
    as_target,
    as_weights,
    check_lengths,
    check_weight_values,
)
from skutility._input._cases import Cases, blocks
from skutility._input._containers import categorical_mask, feature_table, target_table
from skutility._input._estimators import forget_fit, unfreeze
from skutility._input._limits import MAX_CELLS, check_limit
from skutility._input._parameters import (
    check_callable,
    check_choice,
    check_flag,
    check_integer,
    check_number,
)
from skutility._input._rows import count_rows, take_rows
from skutility._input._table import Cells, Role, SparseTable, Table
from skutility._input._user_code import call_user_function

__all__ = [
    "DATE_TYPES",
    "MAX_CELLS",
    "Cases",
    "Cells",
    "Floats",
    "Indices",
    "Mask",
    "Role",
    "SparseTable",
    "Table",
    "as_floats",
    "as_target",
    "as_weights",
    "blocks",
    "call_user_function",
    "categorical_mask",
    "check_callable",
    "check_choice",
    "check_flag",
    "check_integer",
    "check_lengths",
    "check_limit",
    "check_number",
    "check_weight_values",
    "count_rows",
    "feature_table",
    "forget_fit",
    "take_rows",
    "target_table",
    "unfreeze",
]
