"""A user's embeddings of the enrolled people, matched by their cosines."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from eyeshine.hardware.support.arrays import Array
from eyeshine.pipeline.recognition import FALSE_ACCEPT_RATE

_MAX_FOR_THRESHOLD = 2000  # templates, whose pairs are two million
_LEAST_MARGIN = 1e-4  # over the strangers, where they all score alike


class EmbeddingGallery:
    def __init__(self, enrolled: Sequence[tuple[int, Array]]) -> None:
        """Each person's number with a vector of unit length. A person may have several."""
        enrolled = sorted(enrolled, key=lambda each: each[0])
        self._owners = np.array([person for person, _ in enrolled], int)
        self._vectors = np.array([vector for _, vector in enrolled])
        self.people, self._starts = np.unique(self._owners, return_index=True)

    def cosines(self, vector: Array) -> Array:
        """The best for each person."""
        return np.maximum.reduceat(self._vectors @ vector, self._starts) if len(self.people) else np.empty(0)

    def threshold(self) -> float:
        """For the usual rate of false accepts against the whole gallery, from the enrolled people alone.

        Their scores against each other are taken as normal after Fisher's transform. With fewer than three
        people nothing is known of their spread, and nobody is accepted.
        """
        if len(self.people) < 3:
            return 2.0
        rows = range(0, len(self._owners), len(self._owners) // _MAX_FOR_THRESHOLD + 1)
        wrong = np.concatenate(
            [self.cosines(self._vectors[row])[self.people != self._owners[row]] for row in rows]
        )
        scores, people = np.arctanh(wrong.astype(float).clip(-0.9999999, 0.9999999)), len(self.people)
        # The sample is people, since the pairs of one person go together.
        reach = -stdtrit(people - 1, FALSE_ACCEPT_RATE / people) * np.sqrt((people + 1) / (people - 1))
        return float(
            max(np.tanh(scores.mean() + reach * scores.std()), np.tanh(scores.mean()) + _LEAST_MARGIN)
        )
