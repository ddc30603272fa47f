"""Taking captures on any devices: the sequencer, lamps and exposure."""
