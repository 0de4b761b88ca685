"""The fixed, fine grid of every histogram: a cell is the top 18 bits of a float32.

Cells are 1/1024 to 1/512 of their value wide, whatever the statistic's scale, so blocks can be
counted apart and added up exactly.
"""

import numpy as np

DROPPED_BITS = 14
CELLS = 1 << (32 - DROPPED_BITS)


def cell_of(statistics: np.ndarray) -> np.ndarray:
    return np.asarray(statistics, np.float32).view(np.uint32) >> DROPPED_BITS


def centre_of(cells: np.ndarray) -> np.ndarray:
    bits = np.asarray(cells, np.uint32) << DROPPED_BITS | 1 << (DROPPED_BITS - 1)
    return bits.view(np.float32).astype(np.float64)
