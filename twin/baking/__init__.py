"""Makes the files in twin/assets/, whose README has the command."""
