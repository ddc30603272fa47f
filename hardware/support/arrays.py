"""The array type. Shapes are given in docstrings, and units in names."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
