"""`--align`: brings a tracker's poses into the rig's frame and onto the recording's clock."""
