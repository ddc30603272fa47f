"""The commands' options, what they print and their exit status.

Each command imports what it needs only when it runs, so that `--help` answers at once.
"""
