"""What the C library says of its operations and options. The package knows them by nothing else."""

from typing import Literal, NamedTuple

from .. import _core


class Operation(NamedTuple):
    job: Literal["reduces", "maps", "selects", "sorts"]
    result: Literal["element", "total", "float", "index", "count", "truth"]
    result_dtypes: tuple[int, ...]  # all that may be asked for, with some input
    options: tuple[str, ...]
    in_place: bool
    default_axis: int | None
    backward: str | None  # the operation that gives its gradient
    forward: str | None  # of such an operation
    state_op: str | None  # whose partial states serve it: its own, or those that a map takes

    @property
    def maps(self) -> bool:
        """Whether it writes each element."""
        return self.job == "maps"

    @property
    def selects(self) -> bool:
        """Whether it picks elements by their rank, and so has no fold."""
        return self.job == "selects"

    @property
    def gives_values(self) -> bool:
        """As opposed to indices, counts or truths, which have no gradient."""
        return self.result not in ("index", "count", "truth")

    @property
    def reads_index(self) -> bool:
        """Whether a shard must know where it lies. A user's fold may too."""
        return self.result == "index" or "labels" in self.options


OPERATIONS = {name: Operation(*_core.describe_op(name)) for name in _core.OPS}
FOLD = "fold"  # the operation that runs a user's fold
USERS_OWN = (FOLD, "fold_map")  # the second is for one that has a map


def _options(*kinds: str) -> tuple[str, ...]:
    return tuple(name for name in _core.OPTIONS if _core.describe_option(name)[0] in kinds)


FLAGS = _options("flag")
NUMBERS = _options("real", "scalar")
PER_SLICE = _options("per slice")
# With a lower rank than the input, these line up with the kept axes alone.
SKIP_REDUCED_AXES = tuple(name for name in PER_SLICE if _core.describe_option(name)[3])
BROADCAST = _options("per element", "per slice")
ARRAYS = _options("per element", "per slice", "vector")
WRITTEN = _options("statistic", "gradient")  # which a call writes, and so are no keywords
# These cut the reduced axis into segments or groups.
CUTS = ("offsets", "keys", "grouping", "groups")
OF_SCANS = ("scan", "exclusive", "reverse")
# The element types that each array may have.
OPTION_DTYPES = {name: _core.describe_option(name)[1] for name in ARRAYS}

# C has two fields for an option that is a number or an array, `scale` and `scales`. A caller gives
# either under the first name.
ARRAY_FORM = {name: twin for name in NUMBERS if (twin := _core.describe_option(name)[2])}
KEYWORD = {name: name for name in _core.OPTIONS} | {twin: n for n, twin in ARRAY_FORM.items()}
