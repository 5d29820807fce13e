"""Correcting the key of an item that many have answered: python -m benchmarks.key_correction

In a bank of 96, the most served item is in a fifth of the attempts or more. The baseline is the
same correction on the small data, in the same run.
"""

from benchmarks.everything import LARGE, at_size, show
from tests.support.school import SMALL

if __name__ == "__main__":
    sizes = (SMALL, LARGE | {"n_items": 96})
    show("form", *(at_size(size, ["/key"])[0] for size in sizes))
