"""Measuring a linear sensor from dark and evenly lit frames, after EMVA 1288."""
