"""One file for each command, with its options, its printing and its exit status.

Each imports what does the work only when it runs, so that `--help` answers at once.
"""
