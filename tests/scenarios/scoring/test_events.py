"""Warnings against the events that call for them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter
from scipy.optimize import linear_sum_assignment

from eyeshine import Face, Registration
from eyeshine.hardware.face.events import Event
from eyeshine.scenarios.cases.limits import Bounds, Limit, Within
from eyeshine.scenarios.scoring.comparison import PairedRuns
from eyeshine.scenarios.scoring.metrics import METRICS, summarise
from eyeshine.scenarios.scoring.mixups.names import name_hints
from eyeshine.scenarios.scoring.records import CaptureScore
from eyeshine.scenarios.scoring.scores import Scores
from eyeshine.scenarios.scoring.studies.study import Study
from eyeshine.scenarios.scoring.verdicts import on_one_case, verdicts_on
from tests.scripted import EVENTS, LIMITS, ON_TIME, TIMES_S, answering, drive, pose_of, raised_at

GLANCE = EVENTS[:1]


def verdicts(spans_s, events=GLANCE, answer=None, **more):
    """Of the events in order, and then of the false ones. `spans_s` alone are those of `distracted`."""
    spans_s = spans_s if isinstance(spans_s, dict) else {"distracted": spans_s}
    scores = Scores(drive(answer or answering(spans_s), events, **more))
    return [each.verdict for each in (*scores.events, *scores.false_events)]


def missed_limits(captures, limits=LIMITS):
    study = Study(None, Scores(captures))
    judged = verdicts_on([Limit(name, Bounds(**own)) for name, own in limits.items()], study)
    missed = {each.limit.metric for each in judged if not each.passed}
    assert bool(missed) == any(not each.passed for each in on_one_case(judged, study.scores)[0])
    return missed


def test_warnings_in_time_keep_the_limits():
    metrics = summarise(Scores(captures := drive(answering())))
    names = (
        "events",
        "event_detected_rate",
        "event_latency_s",
        "event_latency_max_s",
        "false_events_per_hour",
    )
    assert [metrics[name] for name in names] == pytest.approx([2, 1, 2, 3, 0])
    assert missed_limits(captures) == set()


@pytest.mark.parametrize(
    ("spans_s", "missed"),
    [
        pytest.param({name: [(0, 99)] for name in ON_TIME}, set(LIMITS), id="always on"),
        pytest.param({}, {"event_detected_rate", "event_latency_s"}, id="never"),
        pytest.param(ON_TIME | {"distracted": [(7.6, 9)]}, {"event_detected_rate"}, id="late"),
        pytest.param(
            ON_TIME | {"distracted": [(3.9, 8)]}, {"event_detected_rate", "false_events_per_hour"}, id="early"
        ),
        pytest.param(ON_TIME | {"distracted": [(7, 99)]}, {"false_events_per_hour"}, id="latched"),
        pytest.param(
            {name: [(at, at + 0.5) for at in range(14)] for name in ON_TIME},
            {"false_events_per_hour"},
            id="flickering",
        ),
    ],
)
def test_sabotaged_warnings_miss_the_limits(spans_s, missed):
    assert missed_limits(drive(answering(spans_s))) == missed


@pytest.mark.parametrize(
    ("spans_s", "expected"),
    [
        ([(4, 5)], ["in_time"]),
        ([(7.5, 10.05)], ["in_time"]),
        ([(7.6, 8)], ["late"]),
        ([(10, 10.05)], ["late"]),
        ([(10.1, 11)], ["missed", "false"]),
        ([(7, 10.15)], ["in_time", "lingering"]),
        ([(0, 99)], ["missed", "false"]),
        ([(3, 5), (6, 7)], ["in_time", "false"]),
        ([(5, 6), (7, 8), (9, 10)], ["in_time"]),
    ],
)
def test_the_edges_of_an_event(spans_s, expected):
    assert verdicts(spans_s) == expected


@pytest.mark.parametrize("error_s", [-1e-7, 1e-7])
def test_a_rounding_of_the_times_changes_nothing(error_s):
    for rise_s in (4, 7.5):
        captures = drive(answering({"distracted": [(rise_s, 9)]}), GLANCE, TIMES_S + error_s)
        assert missed_limits(captures) == set()


def test_one_rise_warns_of_one_event():
    twice = (Event("distracted", 2, 5, 4), Event("distracted", 5, 8, 3))
    assert verdicts([(5.5, 9)], twice) == ["in_time", "missed"]
    assert verdicts([(3, 9)], twice) == ["in_time", "missed"]  # held from one into the next, and not false
    assert verdicts([(3, 4), (5.5, 9)], twice) == ["in_time", "in_time"]
    assert verdicts([(6.5, 9)], twice) == ["missed", "in_time"]


def test_what_is_only_allowed_is_neither_needed_nor_false():
    assert verdicts([(5, 6)], [Event("distracted", 4, 8, None)]) == []
    asleep = [Event("sleep", 4, 8, 4)]
    assert verdicts({"microsleep": [(5, 7)], "sleep": [(7, 9)]}, asleep) == ["in_time"]
    assert verdicts({"sleep": [(5, 7)]}, [Event("microsleep", 4, 8, 4)]) == ["missed", "false"]
    assert verdicts({"eyes_not_visible": [(0, 2), (5, 99)]}, [Event("eyes_not_visible", 4, 8, 2)]) == [
        "in_time"
    ]
    assert verdicts({"out of bed": [(5, 6)]}, [Event("out of bed", 4, 8, 2)]) == ["in_time"]


def test_an_event_that_the_end_cuts_off_counts_against_the_pipeline():
    assert verdicts([], times_s=TIMES_S[:45]) == ["cut_off"]
    assert summarise(Scores(drive(answering(), GLANCE, TIMES_S[:45])))["event_detected_rate"] == 0
    assert verdicts({}, EVENTS) == ["missed", "missed"]  # the last capture stands for the time up to 14 s


def test_a_warning_counts_for_its_own_person_or_else_for_anybody():
    of_second = [replace(GLANCE[0], subject=1)]
    assert verdicts([(5, 6)], of_second, people=2) == ["missed", "false"]

    def on_the_line(time_s, truth):
        return replace(
            answering({})(time_s, truth), states=raised_at(time_s, {"distracted": [(1, 2), (5, 6)]})
        )

    def on_a_stranger(time_s, truth):
        said = on_the_line(time_s, truth)
        return Registration([*said.faces, Face(pose_of(-2), states=said.states)])

    for answer in (on_the_line, on_a_stranger):
        assert verdicts({}, of_second, answer, people=2) == ["in_time", "false"]


def test_a_warning_does_not_rise_again_when_its_face_is_lost_or_the_devices_fail():
    def losing_the_face(time_s, truth):
        held = answering({"distracted": [(0, 99)]})(time_s, truth)
        return Registration([], states=("distracted",)) if 5 < time_s < 6 else held

    assert verdicts({}, answer=losing_the_face) == ["missed", "false"]
    captures = drive(
        answering({"distracted": [(0, 99)]}), GLANCE, faulty=lambda time_s: 3.95 < time_s < 10.95
    )
    metrics = summarise(Scores(captures))
    assert (metrics["event_detected_rate"], metrics["false_events_per_hour"]) == pytest.approx((0, 3600 / 7))


def test_a_pipeline_may_give_warnings_and_no_faces_but_silence_passes_nothing():
    assert (
        missed_limits(drive(lambda time_s, _: Registration([], states=raised_at(time_s, ON_TIME)))) == set()
    )
    silent = drive(lambda *_: Registration([]))
    assert summarise(Scores(silent))["event_detected_rate"] == 0
    assert missed_limits(silent, {"false_events_per_hour": {"max": 0}}) == {"false_events_per_hour"}


def test_a_range_of_angles_makes_no_rise():
    scores = Scores(drive(answering({"distracted": [(3, 9)]})))  # the head is turned from 4 to 8 s
    ahead = scores.within(Within(yaw_deg=10))
    assert [each.warning for each in ahead.events] == ["microsleep"]
    assert METRICS["false_events_per_hour"].of(ahead) == pytest.approx(3600 / 10)
    turned = scores.split(lambda seen: seen.face.yaw_deg > 10)[True]
    assert ([each.verdict for each in turned.events], turned.false_events) == (["missed"], [])


def test_stored_scores_and_a_comparison_of_them():
    def run(spans_s):
        once, stored = drive(answering(spans_s)), TypeAdapter(list[CaptureScore])
        scores = Scores([replace(each, case=case) for case in range(16) for each in once])
        assert stored.validate_json(stored.dump_json(scores.captures)) == scores.captures
        return scores

    runs = run(ON_TIME), run({"distracted": [(1, 2), (7, 8)]})
    names = ("event_detected_rate", "false_events_per_hour")
    paired = PairedRuns(*runs, *({name: METRICS[name].of(each) for name in names} for each in runs))
    changes = paired.changes(2, {})
    assert [each.verdict for each in changes] == ["worse", "worse"]
    assert paired.worse_cases(changes)[3].keys() == set(names)


def test_names_that_differ_in_their_spelling_get_a_hint():
    (hint,) = name_hints(Scores(drive(answering({"Distraction": [(5, 6)], "sleep": [(13, 14)]}))))
    assert "'distracted'" in hint and "'Distraction'" in hint


_EVENTS = st.builds(
    lambda start, length, within: Event("w", start, start + length, within),
    st.integers(0, 35),
    st.integers(1, 8),
    st.none() | st.integers(1, 8),
)


@given(st.lists(_EVENTS, max_size=5, unique=True), st.lists(st.booleans(), min_size=40, max_size=40))
def test_any_warnings_against_any_events(events, is_raised):
    open_at = [tuple(each for each in events if each.is_open_at(at)) for at in range(40)]
    scores = Scores(
        [
            CaptureScore(
                0,
                at,
                True,
                0,
                [],
                time_s=at,
                continues=at > 0,
                open_events=open_at[at],
                shared_states=("w",) * up,
            )
            for at, up in enumerate(is_raised)
        ]
    )
    runs = [range(*ends) for ends in np.flatnonzero(np.diff([0, *is_raised, 0])).reshape(-1, 2)]
    assert len(scores.false_events) == sum(not all(open_at[at] for at in run) for run in runs)
    assert len(scores.events) == sum(each.within_s is not None for each in events)
    rises = [each.start_s + each.latency_s for each in scores.events if each.latency_s is not None]
    assert len(set(rises)) == len(rises) and set(rises) <= {run[0] for run in runs}
    in_time = [each for each in scores.events if each.verdict == "in_time"]
    assert all(each.latency_s <= each.within_s for each in in_time)
    # No other pairing of rises with events would have more in time.
    reach = [
        [each.within_s is not None and 0 <= run[0] - each.start_s <= each.within_s for each in events]
        for run in runs
    ]
    pairs = np.reshape(reach, (len(runs), len(events)))
    assert len(in_time) == pairs[linear_sum_assignment(pairs, maximize=True)].sum()
