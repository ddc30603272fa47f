"""What the commands do."""

from collections.abc import Callable

Say = Callable[[str], None]  # a remark to the user
