"""The production code. It sees captures and a calibration, and cannot tell the twin from the real rig."""
