"""Recognising people who have agreed to enrol (docs/recognition.md)."""

FALSE_ACCEPT_RATE = 0.001  # for one face against a whole gallery
