"""Errors, files, array types and the compiler, which every part uses."""
