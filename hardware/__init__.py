"""What the twin and the real rig share: cameras, devices, the flash sequencer and recordings."""
