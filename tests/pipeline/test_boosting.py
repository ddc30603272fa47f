import itertools

import cv2
import numpy as np
import pytest

from eyeshine.pipeline.boosting import BINS, lbp_bins, merge_detections
from eyeshine.pipeline.training.boosting import fit_cascade


def test_there_are_58_uniform_patterns_and_tone_does_not_matter():
    images = np.insert(np.array(list(itertools.product((0, 2), repeat=8))), 4, 1, axis=1).reshape(-1, 3, 3)
    assert np.bincount(lbp_bins(images).ravel()).tolist() == [1] * (BINS - 1) + [198]
    assert np.array_equal(lbp_bins(np.exp(images) + 7), lbp_bins(images))


def test_a_cascade_learns_an_eye_shaped_window():
    rng = np.random.default_rng(0)

    def picture(shape, centre=None):
        image = cv2.GaussianBlur(rng.normal(0, 1, shape), (0, 0), 1)
        spot = cv2.ellipse(np.zeros(shape), centre, (7, 4), 0, 0, 360, 3, -1) if centre else np.zeros(shape)
        return image - cv2.GaussianBlur(spot, (0, 0), 2)

    positives = np.array([lbp_bins(picture((17, 23), (11, 8))) for _ in range(300)])
    negatives = ((lbp_bins(picture((40, 40))), True) for _ in itertools.count())
    cascade = fit_cascade(positives, negatives, (4, 8), rng, lambda *_: None)
    centres, margins = cascade.detect(picture((70, 90), (60, 25)))
    best, _ = merge_detections(np.column_stack([centres, np.full(len(centres), 21)]), margins)[0]
    assert (cascade.window.tolist(), best[:2]) == ([15, 21], pytest.approx((60, 25), abs=1.5))
