"""Expressions as mixtures of the asset's facial actions."""

import numpy as np

from eyeshine.twin.scene import Expression

# How often each is drawn, and the greatest strength of its actions. A name without a side means both.
_EXPRESSIONS: dict[Expression, tuple[float, dict[str, float]]] = {
    "neutral": (0.40, {}),
    "smile": (
        0.17,
        {"mouthSmile": 1, "cheekSquint": 0.6, "eyeSquint": 0.3, "mouthUpperUp": 1.5, "mouthLowerDown": 0.7},
    ),
    "laugh": (
        0.08,
        {
            "mouthSmile": 1,
            "jawOpen": 0.35,
            "mouthUpperUp": 1.9,
            "mouthLowerDown": 0.6,
            "eyeSquint": 0.5,
            "cheekSquint": 0.7,
        },
    ),
    "talk": (0.17, {"jawOpen": 0.35, "mouthFunnel": 0.25, "mouthLowerDown": 0.4, "mouthUpperUp": 0.7}),
    "surprise": (0.05, {"jawOpen": 0.75, "browInnerUp": 0.9, "browOuterUp": 0.9, "eyeWide": 0.8}),
    "frown": (0.07, {"browDown": 0.9, "mouthFrown": 0.7, "mouthPress": 0.5, "mouthShrugLower": 0.4}),
    "pucker": (0.03, {"mouthPucker": 0.8, "mouthFunnel": 0.3, "cheekPuff": 0.3}),
    "grimace": (0.03, {"mouthStretch": 0.8, "noseSneer": 0.6, "mouthUpperUp": 1.3, "mouthLowerDown": 0.9}),
}
_CLOSED_SMILES = 0.35
RESTLESSNESS = 0.04  # no face is ever quite neutral
_PARTING_LIPS = ("jawOpen", "mouthFunnel")  # which a face at rest seldom does


def draw_expression(
    name: Expression | None, actions: list[str], rng: np.random.Generator
) -> dict[str, float]:
    """The strength of each of `actions`."""
    drawn = rng.choice(list(_EXPRESSIONS), p=[odds for odds, _ in _EXPRESSIONS.values()])
    intensity = rng.uniform(0.35, 1)
    recipe = {
        key: most * intensity * rng.uniform(0.6, 1) for key, most in _EXPRESSIONS[name or drawn][1].items()
    }
    if (name or drawn) == "smile" and rng.random() < _CLOSED_SMILES:
        recipe |= {"mouthUpperUp": 0, "mouthLowerDown": 0}
    strengths = {}
    for action in actions:
        if not action.startswith(("eyeLook", "eyeBlink", "tongue", "mouthClose")):
            strength = recipe.get(action.removesuffix("Left").removesuffix("Right"), 0.0)
            restless = max(rng.normal(0, RESTLESSNESS), 0.0) * (0.2 if action in _PARTING_LIPS else 1)
            strengths[action] = strength * rng.uniform(0.85, 1.1) + restless
    return strengths
