"""Writes the reports of a run."""

from pathlib import Path

from eyeshine.hardware.support.files import write_text
from eyeshine.scenarios.report.cases_csv import write_cases_csv
from eyeshine.scenarios.report.page import report_html
from eyeshine.scenarios.report.results import junit_xml, results_json
from eyeshine.scenarios.running.runner import Outcome
from eyeshine.scenarios.running.workers import Workers


def write_reports(outcomes: list[Outcome], out: Path, workers: Workers) -> None:
    write_text(out / "results.json", results_json(outcomes))
    write_cases_csv(outcomes, out)
    write_text(out / "junit.xml", junit_xml(outcomes))
    write_text(out / "report.html", report_html(outcomes, workers, out))
