"""A value's rank in its column. Kernels are compiled from this, so it imports only numpy."""

import numpy as np
from numpy.typing import NDArray

Ranks = NDArray[np.int32]
UNKNOWN = 0  # The rank of a missing value. A category's rank is its code plus one.
