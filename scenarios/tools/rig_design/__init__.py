"""What `eyeshine rig` works out about a rig before any scenario is run on it."""
