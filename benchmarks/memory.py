"""A worker's memory over many captures of ever new people: `python -m benchmarks.memory [CAPTURES]`."""

import resource
import sys

from eyeshine.hardware.support.documents import Document
from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import Run

CAPTURES_PER_CASE = 10


@one_thread
def main(captures: int) -> None:
    data = {
        "count": captures // CAPTURES_PER_CASE,
        "sequence": {"captures": CAPTURES_PER_CASE, "interval_s": 0.7},
        "subjects": [{"eyewear": {"choice": ["none", "clear"]}}],
    }
    scenario = Scenario(Document("memory", data), "memory")
    for index in range(len(scenario)):
        Run(scenario, Options()).result(index)
        if (index + 1) % max(len(scenario) // 10, 1) == 0:
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"peak after {(index + 1) * CAPTURES_PER_CASE} captures: {peak_mb:.0f} MB", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
