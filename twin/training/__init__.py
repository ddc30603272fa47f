"""Labelled renders to train on."""
