"""A mid-size car. It is drawn with left-hand drive, and mirrored for the other. All sizes are assumed."""
