"""Galleries, cohorts and matching, from images or any back end."""
