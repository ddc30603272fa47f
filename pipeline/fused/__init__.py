"""The fused method: many uncertain landmarks from every frame, and one robust fit to them all."""
