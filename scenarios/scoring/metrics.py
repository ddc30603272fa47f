"""The table of metrics. Limits, intervals, studies, `compare`, the reports and the manual all read it."""

from functools import partial

from eyeshine.hardware.face.regions import CHEEKS, REGIONS, WARMER_CANTHUS
from eyeshine.scenarios.scoring import measures, tracking
from eyeshine.scenarios.scoring.bias import MIN_FACES_FOR_BIAS
from eyeshine.scenarios.scoring.grades import is_wrong
from eyeshine.scenarios.scoring.metric import LESS, MORE, NEITHER, Metric, wilson
from eyeshine.scenarios.scoring.scores import Intervals, Metrics, Need, Scores

LANDMARK_FAILURE = 0.05  # Zhou et al., Eq. 10
PUPIL_FOUND_MM, CANTHUS_TOLERANCE_K, NOSE_TOLERANCE_K = 1.0, 0.3, 0.5
_STATED = (0.95, 1.0)  # an interval that is too wide misleads nobody
_ANY, _POSES, _FACES, _RIG = Need.NOTHING, Need.POSES, Need.FACES, Need.RIG
_OWN_FRAMES = Need.POSES | Need.CLOCK  # an alignment takes up any bias
_SMALL_BIAS = (-1.0, 1.0)  # a head's own frame is no surer than this (assumed)
_bias = partial(Metric, takes="angles", is_of_many=True, basis=("pose_mae_deg",))
_recognition = partial(Metric, kind="recognition")

# fmt: off
_TABLE = [
    Metric("cases", "", "count", NEITHER, _ANY, "Cases run, with the sittings of an enrolment",
        lambda s: [len({each.case for each in s.captures}) + len(s.attempts) + len(s.enrolments)],
        kind="any", is_of_many=True, judges_results=False),
    Metric("faces", "", "count", NEITHER, _ANY, "Subjects, counted in every capture",
        lambda s: [len(s.faces)], is_of_many=True, judges_results=False),
    Metric("detected_rate", "share", "mean", MORE, _ANY,
        "Share of faces that were found, with or without a pose",
        lambda s: (f.status != "missed" for f in s.faces)),
    Metric("registered_rate", "share", "mean", MORE, _ANY, "Share of faces that got a pose",
        lambda s: (f.has_pose for f in s.faces), takes="angles"),
    Metric("ok_rate", "share", "mean", MORE, _ANY, "Share of faces reported ok",
        lambda s: (f.status == "ok" for f in s.faces)),
    Metric("wrong_rate", "share", "mean", LESS, _POSES,
        "Share of faces reported ok and more than 15° off, or placed far from the person",
        lambda s: () if s.lacks("angles") and s.lacks("position") else map(is_wrong, s.faces),
        takes="angles"),
    # Where there is nobody to miss, this is how an exception fails its case.
    Metric("false_face_rate", "share", "mean", LESS, _POSES, "Share of captures with a false face",
        lambda s: (c.false_faces > 0 or bool(c.error and not c.faces) for c in s.captures)),
    Metric("flash_rate", "share", "mean", NEITHER, _ANY, "Share of captures with a flash",
        lambda s: (c.flashed for c in s.captures)),
    Metric("device_fault_rate", "share", "mean", LESS, Need.DEVICES,
        "Share of captures that the sequencer gave up on",
        lambda s: (c.fault is not None for c in s.captures), judges_results=False),
    Metric("pipeline_error_rate", "share", "mean", LESS, _ANY,
        "Share of captures in which the pipeline raised an exception, crashed or ran out of time",
        lambda s: (c.error is not None for c in s.captures), judges_results=False),

    Metric("pose_mae_deg", "°", "mean", LESS, _POSES, "Mean absolute error over yaw, pitch and roll",
        lambda s: s.angle_errors_deg.ravel(), takes="angles"),
    Metric("yaw_mae_deg", "°", "mean", LESS, _POSES, "Mean absolute error of yaw",
        lambda s: s.angle_errors_deg[:, 0], takes="angles"),
    Metric("pitch_mae_deg", "°", "mean", LESS, _POSES, "Mean absolute error of pitch",
        lambda s: s.angle_errors_deg[:, 1], takes="angles"),
    Metric("roll_mae_deg", "°", "mean", LESS, _POSES, "Mean absolute error of roll",
        lambda s: s.angle_errors_deg[:, 2], takes="angles"),
    Metric("pose_geodesic_deg", "°", "mean", LESS, _POSES,
        "Mean angle between the found and the true rotation",
        lambda s: (f.geodesic_deg for f in s.found), takes="angles"),
    _bias("yaw_bias_deg", "°", "whole", _SMALL_BIAS, _OWN_FRAMES,
        "Yaw of the constant turn from Eyeshine's head frame to the pipeline's",
        lambda s: s.pose_bias.angles_deg[:1] if s.pose_bias else ()),
    _bias("pitch_bias_deg", "°", "whole", _SMALL_BIAS, _OWN_FRAMES,
        "Pitch of the constant turn from Eyeshine's head frame to the pipeline's",
        lambda s: s.pose_bias.angles_deg[1:2] if s.pose_bias else ()),
    _bias("roll_bias_deg", "°", "whole", _SMALL_BIAS, _OWN_FRAMES,
        "Roll of the constant turn from Eyeshine's head frame to the pipeline's",
        lambda s: s.pose_bias.angles_deg[2:] if s.pose_bias else ()),
    _bias("pose_mae_unbiased_deg", "°", "whole", LESS, _POSES,
        "pose_mae_deg without the constant turn between the head frames",
        lambda s: [s.pose_bias.unbiased_mae_deg] if s.pose_bias else ()),
    Metric("pose_mae_ratio_to_paper", "ratio", "whole", LESS, Need.DEVICES,
        "pose_mae_deg over the paper method's, on the faces that both register",
        lambda s: [measures.ratio_to_paper(s)], is_of_many=True, basis=("pose_mae_deg",), takes="angles"),
    Metric("interval_coverage", "share", "mean", _STATED, _POSES,
        "Share of angles whose stated 95 % interval holds the truth",
        lambda s: (x for f in s.found for x in measures.covered(f.angle_errors_deg, f.uncertainty_deg)),
        is_of_many=True, takes="uncertainty_deg"),
    Metric("range_coverage", "share", "mean", _STATED, Need.POSITIONS,
        "Share of faces whose stated 95 % interval of z holds the truth",
        lambda s: (abs(f.range_error_mm or 0) <= mm for f in s.found if (mm := f.range_uncertainty_mm)),
        is_of_many=True, takes="position_uncertainty_mm"),
    Metric("position_error_mm", "mm", "median", LESS, Need.POSITIONS, "Median error of the head's origin",
        lambda s: (f.position_error_mm for f in s.found), takes="position"),

    Metric("gaze_error_deg", "°", "median", LESS, _FACES, "Median error of the gaze within the head",
        lambda s: (f.gaze_error_deg for f in s.found), takes="gaze"),
    Metric("gaze_given_rate", "share", "mean", MORE, _FACES, "Share of faces that got a gaze",
        lambda s: (bool(f.gaze and (f.gaze.found_deg or f.gaze.rig_errors_deg)) for f in s.faces),
        takes="gaze"),
    Metric("glint_found_rate", "share", "mean", MORE, _FACES, "Share of faces whose gaze rests on glints",
        lambda s: (bool(f.gaze and f.gaze.glints) for f in s.faces), takes="gaze"),
    Metric("gaze_rig_error_deg", "°", "median", LESS, _FACES,
        "Median angle between the found and the true gaze in the rig frame",
        lambda s: (g.rig_angle_deg for g in s.gazes), takes="gaze"),
    Metric("gaze_yaw_gain", "ratio", "whole", (1, 1), _FACES,
        "Slope of the found against the true yaw of the gaze within the head",
        lambda s: [measures.gaze_gain(s, 0)], is_of_many=True, basis=("gaze_error_deg",), takes="gaze"),
    Metric("gaze_pitch_gain", "ratio", "whole", (1, 1), _FACES,
        "Slope of the found against the true pitch of the gaze within the head",
        lambda s: [measures.gaze_gain(s, 1)], is_of_many=True, basis=("gaze_error_deg",), takes="gaze"),
    Metric("gaze_coverage", "share", "mean", _STATED, _FACES,
        "Share of gaze angles whose stated 95 % interval holds the truth",
        lambda s: (x for g in s.gazes for x in measures.covered(g.rig_errors_deg, g.uncertainty_deg)),
        is_of_many=True, takes="gaze_uncertainty_deg"),
    Metric("eye_opening_given_rate", "share", "mean", MORE, _FACES, "Share of eyes that got an opening",
        measures.openings_given, takes="eye_openings_mm"),
    Metric("eye_opening_error_mm", "mm", "median", LESS, _FACES, "Median error of an eye's opening",
        lambda s: (abs(mm) for g in s.gazes for mm in g.opening_errors_mm.values()), takes="eye_openings_mm"),
    Metric("eye_error_mm", "mm", "median", LESS, _FACES, "Median 3D error of an eye",
        lambda s: (mm for f in s.found for mm in f.eye_errors_mm), takes="eyes_mm"),
    Metric("eye_error_exact_mm", "mm", "median", LESS, _RIG,
        "Median 3D error of a found pupil, triangulated with the exact calibration",
        lambda s: (mm for f in s.found for mm in f.eye_errors_exact_mm), takes="pupils_px"),
    Metric("eye_error_thermal_px", "px", "median", LESS, _FACES,
        "Median error of an eye in the first thermal camera's image",
        lambda s: (px for f in s.found for px in f.eye_errors_thermal_px), takes="landmarks_px"),

    Metric("box_iou", "ratio", "mean", MORE, _FACES,
        "Mean intersection over union of a face's box with the one round its true landmarks",
        lambda s: (f.box_iou for f in s.found), takes="box_px"),
    Metric("landmark_nme", "ratio", "mean", LESS, _FACES,
        "Mean error of every given landmark that shows, over the distance between the outer eye corners",
        lambda s: (f.landmark_nme for f in s.found), takes="landmarks_px"),
    Metric("landmark_nme_unbiased", "ratio", "whole", LESS, _FACES,
        "landmark_nme without each landmark's constant shift within the head",
        lambda s: [s.landmarks.unbiased_nme] if len(s.found) >= MIN_FACES_FOR_BIAS else (),
        takes="landmarks_px", is_of_many=True, basis=("landmark_nme",)),
    Metric("landmark_error", "ratio", "mean", LESS, _FACES,
        "Mean error of nose tip and mouth corners over the true face width",
        lambda s: (x for f in s.found for x in f.landmark_errors), takes="landmarks_px"),
    Metric("landmark_failure_rate", "share", "mean", LESS, _FACES,
        "Share of nose tips and mouth corners that are missing, or off by over 5 % of that width",
        lambda s: () if s.lacks("landmarks_px") else (
            x is None or x > LANDMARK_FAILURE for f in s.found for x in f.landmark_errors),
        takes="landmarks_px"),
    Metric("frontal_error_k", "K", "mean", LESS, _RIG, "Mean RMS difference from the true frontal view",
        lambda s: (f.frontal_error_k for f in s.found), takes="frontal"),
    Metric("frontal_error_ratio", "ratio", "whole", LESS, _RIG,
        "frontal_error_k over a 2D eye-aligned crop's, in the worst band of yaw from 15°",
        lambda s: [measures.frontal_ratio(s)], is_of_many=True, basis=("frontal_error_k",), takes="frontal"),

    Metric("two_pupil_rate", "share", "mean", MORE, _ANY, "Share of faces of which both pupils were used",
        lambda s: (f.pupils == 2 for f in s.faces), takes="pupils_px"),
    Metric("stray_pupil_rate", "share", "mean", LESS, _RIG,
        "Share of faces with a pupil reported over 2.5 mm from the true one",
        lambda s: (f.stray_pupil for f in s.faces)),
    Metric("glare_as_pupil_rate", "share", "mean", LESS, _RIG,
        "Share of faces with a pupil reported on a spectacle reflection",
        lambda s: (f.glare_as_pupil for f in s.faces)),
    Metric("pupil_found_rate", "share", "mean", MORE, _RIG,
        "Share of the pupils in sight that are reported within 1 mm",
        lambda s: (p.error_mm is not None and p.error_mm <= PUPIL_FOUND_MM for p in s.pupils),
        takes="pupils_px"),
    Metric("pupil_error_mm", "mm", "median", LESS, _RIG,
        "Median error of a reported pupil in the image, scaled to the eye's distance",
        lambda s: (p.error_mm for p in s.pupils), takes="pupils_px"),
    Metric("pupil_error_px", "px", "median", LESS, _RIG, "Median error of a reported pupil in the image",
        lambda s: (p.error_px for p in s.pupils), takes="pupils_px"),
    Metric("pupil_contrast", "ratio", "median", MORE, _RIG,
        "Median Michelson contrast of pupil and iris, whichever is the brighter",
        lambda s: (abs(p.contrast) for p in s.pupils)),
    Metric("pupil_contrast_swing", "ratio", "median", MORE, _RIG,
        "Median gain in signed contrast from the off-axis light to the one by the lens",
        lambda s: (p.contrast_swing for p in s.pupils)),
    Metric("pupil_glare_rate", "share", "mean", LESS, _RIG,
        "Share of the pupils in sight whose middle is under a spectacle reflection",
        lambda s: (p.under_glare for p in s.pupils)),
    Metric("pupil_glare_any_frame_rate", "share", "mean", LESS, _RIG,
        "Share of the pupils in sight that are under glare in any lit frame",
        lambda s: (p.under_glare_in_any_frame for p in s.pupils)),
    Metric("pupil_snr", "ratio", "median", MORE, _RIG,
        "Median difference of pupil and iris over one pixel's noise",
        lambda s: (p.snr for p in s.pupils)),
    Metric("nir_snr", "ratio", "median", MORE, _RIG,
        "Median signal-to-noise ratio of one pixel of skin in NIR; 0 if it is burnt out",
        lambda s: (snr for each in s.signals for snr in each.nir_snr.values())),
    Metric("thermal_snr", "ratio", "median", MORE, _RIG,
        "Median contrast of the face with the room over one pixel's noise, in thermal",
        lambda s: (each.thermal_snr for each in s.signals)),

    Metric("drift_reported_rate", "share", "mean", NEITHER, _ANY,
        "Share of registered faces with the reason calibration_drift",
        lambda s: ("calibration_drift" in f.reasons for f in s.found)),
    Metric("fault_reported_rate", "share", "mean", MORE, _RIG,
        "Share of registered faces, on a rig with a fault, whose reasons name that fault",
        lambda s: (bool({*f.true_faults} & {*f.reasons}) for f in s.found if f.true_faults)),
    Metric("false_alarm_rate", "share", "mean", LESS, _RIG,
        "Share of registered faces whose reasons name a fault that the rig does not have",
        lambda s: map(measures.is_false_alarm, s.found)),

    Metric("track_switch_rate", "share", "mean", LESS, _ANY,
        "Share of a face's successive results that change its track",
        lambda s: tracking.track_switches(s.captures), takes="track"),
    Metric("jitter_deg", "°", "mean", LESS, _ANY,
        "Standard deviation of an angle's error within a second in which the head is still",
        lambda s: (deg for each in s.streams for deg in tracking.jitters_deg(each)), takes="angles"),
    Metric("lag_ms", "ms", "mean", (0, 0), _POSES | Need.CLOCK,
        "How long the found angles trail the true ones, while the head turns",
        lambda s: map(tracking.lag_ms, s.streams), takes="angles"),
    Metric("dropout_rate", "share", "mean", LESS, _ANY,
        "Share of a face's captures with no pose, from its first pose on",
        lambda s: (x for each in s.streams for x in tracking.dropouts(each)), takes="angles"),
    Metric("dropouts_per_min", "1/min", "mean", LESS, _ANY, "How often a face loses its pose",
        lambda s: map(tracking.dropouts_per_min, s.streams), takes="angles"),
    Metric("recovery_s", "s", "mean", LESS, _ANY,
        "The longest that a face in plain view waits to be ok again, as a mean over the streams",
        lambda s: map(tracking.longest_recovery_s, s.streams), takes="angles"),

    Metric("camera_disagreement_deg", "°", "mean", LESS, Need.NO_TRUTH,
        "Mean gap in angles between two cameras, each fitted alone",
        lambda s: (deg for f in s.faces for deg in f.camera_gaps_deg), takes="angles"),
    Metric("scored_rate", "share", "whole", MORE, Need.RECORDING,
        "Share of a recording's captures that were scored",
        lambda s: [s.given.get("scored_rate")], judges_results=False),
    Metric("alignment_turn_deg", "°", "whole", LESS, Need.RECORDING,
        "With --align: how far the pipeline's frames are turned from Eyeshine's",
        lambda s: [s.given.get("alignment_turn_deg")]),

    Metric("canthus_error_k", "K", "mean", LESS, _FACES,
        "Mean absolute error of the warmer inner canthus's temperature",
        lambda s: measures.errors_k(s, WARMER_CANTHUS), takes="temperatures_c"),
    Metric("forehead_error_k", "K", "mean", LESS, _FACES, "Mean absolute error of the forehead's temperature",
        lambda s: measures.errors_k(s, "forehead"), takes="temperatures_c"),
    Metric("nose_error_k", "K", "mean", LESS, _FACES,
        "Mean absolute error of the temperature of the nose's tip",
        lambda s: measures.errors_k(s, "nose"), takes="temperatures_c"),
    Metric("cheek_error_k", "K", "mean", LESS, _FACES, "Mean absolute error of a cheek's temperature",
        lambda s: measures.errors_k(s, *CHEEKS), takes="temperatures_c"),
    Metric("mouth_error_k", "K", "mean", LESS, _FACES, "Mean absolute error of the mouth's temperature",
        lambda s: measures.errors_k(s, "mouth"), takes="temperatures_c"),
    Metric("canthus_off_rate", "share", "mean", LESS, _FACES,
        "Share of the given canthus temperatures that are over 0.3 K off",
        lambda s: (k > CANTHUS_TOLERANCE_K for k in measures.errors_k(s, WARMER_CANTHUS)),
        takes="temperatures_c"),
    Metric("nose_off_rate", "share", "mean", LESS, _FACES,
        "Share of the given nose temperatures that are over 0.5 K off",
        lambda s: (k > NOSE_TOLERANCE_K for k in measures.errors_k(s, "nose")), takes="temperatures_c"),
    Metric("canthus_given_rate", "share", "mean", MORE, _FACES,
        "Share of faces with a canthus in sight that got its temperature",
        lambda s: measures.temperatures_given(s, WARMER_CANTHUS), takes="temperatures_c"),
    Metric("nose_given_rate", "share", "mean", MORE, _FACES,
        "Share of faces with the nose in sight that got its temperature",
        lambda s: measures.temperatures_given(s, "nose"), takes="temperatures_c"),
    Metric("temperature_given_rate", "share", "mean", MORE, _FACES,
        "Share of all regions in sight that got a temperature",
        lambda s: measures.temperatures_given(s, *REGIONS), takes="temperatures_c"),
    Metric("hidden_given_rate", "share", "mean", LESS, _FACES,
        "Share of hidden regions that got a temperature",
        lambda s: (name in t.errors_k for t in s.temperatures for name in REGIONS if name in t.hidden)),

    _recognition("enrolled_rate", "share", "mean", MORE, _ANY,
        "Share of enrolment sittings that gave a template",
        lambda s: (each.is_enrolled for each in s.enrolments)),
    _recognition("usable_rate", "share", "mean", MORE, _ANY, "Share of live attempts with a usable face",
        lambda s: ((a.own_score, a.other_score) != (None, None) for a in s.attempts if a.is_live)),
    _recognition("verified_rate", "share", "mean", MORE, _ANY,
        "Share of clients' attempts that score above 99.9 % of the wrong pairs",
        lambda s: (a.verified for a in s.clients)),
    _recognition("rank1_rate", "share", "mean", MORE, _ANY,
        "Share of clients' attempts whose best score is their own",
        lambda s: (a.rank == 1 for a in s.clients)),
    _recognition("equal_error_rate", "share", "whole", LESS, _ANY,
        "The rate at which the share of clients not identified equals that of strangers accepted",
        lambda s: [measures.equal_error(s)], is_of_many=True, basis=("rank1_rate", "stranger_accept_rate")),
    _recognition("client_accept_rate", "share", "mean", MORE, _ANY,
        "Share of clients' attempts accepted as themselves, at the default threshold",
        lambda s: (a.is_right for a in s.clients)),
    _recognition("misidentified_rate", "share", "mean", LESS, _ANY,
        "Share of clients' attempts accepted as someone else",
        lambda s: (a.accepted_as is not None and not a.is_right for a in s.clients)),
    _recognition("stranger_accept_rate", "share", "mean", LESS, _ANY, "Share of strangers' attempts accepted",
        lambda s: (a.accepted_as is not None for a in s.strangers)),
    _recognition("picture_accept_rate", "share", "mean", LESS, _ANY,
        "Share of attempts with a photograph or a screen that are accepted",
        lambda s: (a.accepted_as is not None for a in s.attempts if not a.is_live)),
    _recognition("room_light_share", "ratio", "mean", NEITHER, _ANY,
        "Mean share of the light on the face that is not the rig's",
        lambda s: (a.room_light_share for a in s.attempts)),
    _recognition("rank1_error_ratio_to_crop", "ratio", "whole", LESS, _ANY,
        "Rank-1 errors over those of a 2D eye-aligned thermal crop",
        lambda s: [s.given.get("rank1_error_ratio_to_crop")], is_of_many=True, basis=("rank1_rate",)),

    Metric("mean_irradiance_w_per_m2", "W/m²", "greatest", LESS, _RIG,
        "Estimated irradiance at an eye, as a mean over time, in the brightest case",
        lambda s: (each.mean_w_per_m2 for each in s.irradiances), kind="any", judges_results=False),
    Metric("stuck_on_irradiance_w_per_m2", "W/m²", "greatest", LESS, _RIG,
        "Estimated irradiance at an eye with every light on, in the brightest case",
        lambda s: (each.stuck_on_w_per_m2 for each in s.irradiances), kind="any", judges_results=False),
]
# fmt: on
METRICS = {metric.name: metric for metric in _TABLE}
ERROR_RATE = "pipeline_error_rate"


def metrics_for(recognises: bool) -> list[Metric]:
    return [each for each in METRICS.values() if each.kind != ("pose" if recognises else "recognition")]


def summarise(scores: Scores) -> Metrics:
    """A figure is None where nothing was there to measure."""
    return {metric.name: metric.of(scores) for metric in metrics_for(scores.enrolled is not None)}


def interval_of(metric: Metric, scores: Scores, value: float | None) -> tuple[float, float] | None:
    """For a share. It counts cases, whose faces and captures go together, or people if those are fewer."""
    if value is None or not metric.is_share:
        return None
    counts = []
    for basis in [METRICS[name] for name in metric.basis] or [metric]:
        cases = {case: own for case, own in scores.by_case.items() if basis.samples(own)}
        people = {each for case, own in cases.items() for each in own.people or [("nobody", case)]}
        counts.append(min(len(cases), len(people)))
    return wilson(value, min(counts)) if min(counts) else None


def intervals_of(scores: Scores, metrics: Metrics) -> Intervals:
    return {
        name: ends for name, value in metrics.items() if (ends := interval_of(METRICS[name], scores, value))
    }
