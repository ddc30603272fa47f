"""What every command needs of the command line: shared options and the exit status."""
