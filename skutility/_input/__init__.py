"""Clean arrays, parameter checks and limits; the one home of data frames."""

from skutility._input._arrays import (
    DATE_TYPES,
    Floats,
    Indices,
    Mask,
    as_floats,
    as_mask,
    as_numbers,
    as_row_values,
    as_target,
    as_weights,
    check_lengths,
    check_weight_values,
)
from skutility._input._cases import BLOCK_SIZE, Cases, blocks
from skutility._input._cells import as_text, is_missing, role_of_type
from skutility._input._containers import categorical_mask, feature_table, target_table
from skutility._input._convert import model_input, to_numpy
from skutility._input._estimators import forget_fit, unfreeze
from skutility._input._limits import (
    MAX_CELLS,
    MAX_CHOICES,
    MAX_RULES,
    MAX_SPLITS,
    check_limit,
    limit_generator,
)
from skutility._input._names import check_positions, names_of, with_columns
from skutility._input._parameters import (
    Bounds,
    check_bounds,
    check_callable,
    check_choice,
    check_flag,
    check_inside,
    check_integer,
    check_jobs,
    check_number,
)
from skutility._input._reader import FeatureReader
from skutility._input._rows import (
    as_table,
    count_rows,
    find_column,
    own_copy,
    row_labels,
    take_columns,
    take_rows,
)
from skutility._input._table import Cells, Role, SparseTable, Table
from skutility._input._user_code import (
    call_user_function,
    check_returned,
    label_of,
    try_user_function,
)
from skutility._input._warn import warn
