"""From surfaces to pixels: visibility, NIR and thermal radiance, and sensors."""
