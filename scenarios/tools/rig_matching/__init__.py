"""Holds a recording against renders of its rig, and says which keys would bring the two together."""
