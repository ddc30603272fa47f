"""Results as lines for a person to read."""

from typing import Any

from eyeshine.pipeline.recognition.door import NO_LIVENESS_CHECK
from eyeshine.scenarios.runner import Outcome
from eyeshine.scenarios.scoring.limits import shown

_HEADLINES: tuple[str, ...] = ("registered_rate", "ok_rate", "wrong_rate", "pose_mae_deg", "false_face_rate")
_HEADLINES += ("verified_rate", "rank1_rate", "client_accept_rate", "stranger_accept_rate")


def outcome_lines(outcome: Outcome) -> str:
    verdict = "no limits" if not outcome.verdicts else "pass" if outcome.passed else "FAIL"
    lines = [
        f"{outcome.scenario.name} ({outcome.options.method}, cases: {outcome.metrics['cases']}): {verdict}"
    ]
    paper = outcome.yardsticks.get("paper") if outcome.options.method != "paper" else None

    def row(mark: str, name: str, measured: str, wanted: str = "") -> str:
        beside = f"{shown(paper.get(name)):<12} " if paper else ""
        return f"  {mark:<4}  {name:<28} {measured:<28} {beside}{wanted}".rstrip()

    if paper:
        lines.append(f"        {'':<28} {outcome.options.method:<28} paper")
    for each in outcome.verdicts:
        lines.append(
            row("pass" if each.passed else "FAIL", each.limit.name, each.measured, each.limit.wanted)
        )
    limited = {each.limit.name for each in outcome.verdicts}
    for name in _HEADLINES:
        if name not in limited and (value := outcome.metrics.get(name)) is not None:
            lines.append(row("", name, shown(value, outcome.intervals.get(name))))
    if outcome.skipped:
        lines.append(f"  not judged on one case: {', '.join(limit.name for limit in outcome.skipped)}")
    if errors := outcome.errors:
        lines.append(
            f"  the pipeline failed in {len(errors)} cases; in case {min(errors)}: {errors[min(errors)]}"
        )
    return "\n".join(lines)


def capture_lines(line: dict[str, Any]) -> str:
    flash = "flash" if line["flashed"] else "no flash"
    head = f"capture {line['capture']} ({flash}, {line['elapsed_ms']:.0f} ms)"
    return "\n".join(f"{head}: {_face_words(face)}" for face in line["faces"]) or f"{head}: no face"


def decision_words(line: dict[str, Any]) -> str:
    score = (
        f", score {line['score']:.1f} of {line['threshold']:.1f} needed" if line["score"] is not None else ""
    )
    words = f"{line['person']}{score}" + (f" ({', '.join(line['refusals'])})" if line["refusals"] else "")
    if NO_LIVENESS_CHECK in line["refusals"]:
        return (
            f"{words}; one camera cannot tell a person from a picture. To accept either, set"
            " accept_without_liveness to true in the rig file, or in a recording's recording.json"
        )
    return f"{words}; signs of life checked: {', '.join(line['checked']) or 'none'}"


def match_lines(result: dict[str, Any]) -> str:
    rows = [
        "".join("     -" if score is None else f"{score:6.1f}" for score in row)
        + f"  {image}"
        + (f" ({', '.join(refusals)})" if refusals else "")
        for image, row, refusals in zip(result["images"], result["scores"], result["refusals"], strict=True)
    ]
    return "\n".join([*rows, f"From {result['threshold']:.1f}, two images are taken for the same person."])


def _face_words(face: dict[str, Any]) -> str:
    if "box_px" in face:
        words = "face at {:.0f}, {:.0f}, {:.0f}x{:.0f} px, confidence {:.2f}".format(
            *face["box_px"], face["confidence"]
        )
    else:
        words = "yaw {yaw_deg:+.1f}°, pitch {pitch_deg:+.1f}°, roll {roll_deg:+.1f}°".format(**face)
        words += f" at {face['position_mm'][2]:.0f} mm, {' '.join([face['status'], *face['reasons']])}"
    return f"{words}: {decision_words(face)}" if "person" in face else words


def findings_lines(findings: dict[str, Any]) -> str:
    lines = [f"- {fault}" for fault in findings["faults"]] or ["Nothing is missing."]
    for name, value in findings.get("measured", {}).items():
        measured = "not measured: no face was seen to move" if value is None else f"{value:.4f}"
        lines.append(
            f"{name:<16} {measured}"
            + (f"  (true: {findings['true'][name]:.4f})" if "true" in findings else "")
        )
    if "timing" in findings:
        lines += [
            "",
            "# For the rig file",
            "timing:",
            *(f"  {key}: {value}" for key, value in findings["timing"].items()),
        ]
    return "\n".join(lines)


def image_lines(line: dict[str, Any]) -> str:
    faces = [_face_words(face) for face in line["faces"]]
    return "\n".join(f"{line['image']}: {face}" for face in faces or ["no face"])
