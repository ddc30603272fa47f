"""Names the stage at which an attempt at recognition went wrong."""

from eyeshine.scenarios.report.reasons import blames_the_rig
from eyeshine.scenarios.report.stages import Stage
from eyeshine.scenarios.scoring.records import AttemptScore

# The refusals of each stage, from the last stage back. Any other is of the image's quality.
_STAGES = {
    "Signs of life": {"no_depth", "no_reflex", "no_warmth", "too_far"},
    "Pose": {"turned_away"},
    "Detection": {"no_face", "several_faces", "no_nir_face"},
    "Embedding": {"no_embedding"},
    "Flash": {"no_flash"},
}


def attempt_stage(attempt: AttemptScore) -> Stage | None:
    if attempt.is_right:
        return None
    if not attempt.is_live:
        return Stage("Signs of life", "No test that this rig can make told the picture from a person.")
    if attempt.accepted_as is not None:
        return Stage("Matching", f"The score against person {attempt.accepted_as} reached the threshold.")
    if attempt.own_score is not None:
        return Stage("Matching", "The face was usable, but its score stayed under the threshold.")
    if attempt.other_score is not None or not attempt.refusals:
        return Stage(
            "Enrolment", "This person's enrolment gave no template that the attempt can be held against."
        )
    refusals = set(attempt.refusals)
    if any(map(blames_the_rig, refusals)):
        name = "Rig"
    elif refusals.difference(*_STAGES.values()):
        name = "Image quality"
    else:
        name = next(name for name, own in _STAGES.items() if own & refusals)
    return Stage(name, "No capture of the attempt got past this stage, so nothing was matched.")
