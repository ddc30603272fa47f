"""The web page that `explore` and `run --view` share, and what it is sent. Nothing here needs the twin."""
