"""Results as lines for a person to read."""

from typing import Any

from scenarios.runner import Outcome

_HEADLINES = ("registered_rate", "ok_rate", "wrong_rate", "pose_mae_deg", "false_face_rate")


def outcome_lines(outcome: Outcome) -> str:
    verdict = "no limits" if not outcome.verdicts else "pass" if outcome.passed else "FAIL"
    lines = [
        f"{outcome.scenario.name} ({outcome.options.method}, cases: {outcome.metrics['cases']}): {verdict}"
    ]
    for each in outcome.verdicts:
        mark = "pass" if each.passed else "FAIL"
        lines.append(f"  {mark}  {each.limit.name:<28} {each.measured:<10} {each.limit.wanted}")
    limited = {each.limit.name for each in outcome.verdicts}
    for name in _HEADLINES:
        if name not in limited and (value := outcome.metrics[name]) is not None:
            lines.append(f"        {name:<28} {value:.4g}")
    return "\n".join(lines)


def capture_lines(line: dict[str, Any]) -> str:
    flash = "flash" if line["flashed"] else "no flash"
    head = f"capture {line['capture']} ({flash}, {line['elapsed_ms']:.0f} ms)"
    faces = [
        f"{head}: yaw {face['yaw_deg']:+.1f}°, pitch {face['pitch_deg']:+.1f}°, roll {face['roll_deg']:+.1f}°"
        f" at {face['position_mm'][2]:.0f} mm, {' '.join([face['status'], *face['reasons']])}"
        for face in line["faces"]
    ]
    return "\n".join(faces) or f"{head}: no face"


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
    boxes = [(*face["box_px"], face["confidence"]) for face in line["faces"]]
    faces = ["face at {:.0f}, {:.0f}, {:.0f}x{:.0f} px, confidence {:.2f}".format(*box) for box in boxes]
    return "\n".join(f"{line['image']}: {face}" for face in faces or ["no face"])
