"""Which twin this is. Results, rendered recordings and kept cases name the one that made them."""

# Raise it whenever a seed comes to give other people or frames; tests/twin/test_version.py notices that.
TWIN_VERSION = 2
