"""People: their bodies, heads, eyes, hair, skin, warmth and eyewear."""
