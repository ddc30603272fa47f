"""What each command of `eyeshine` does, in a file named after it."""
