"""Writing an assessment to a folder."""

import json
from pathlib import Path

import pandas as pd

from adl.barthel import total_distribution, weekly
from adl.report.assessment import Assessment
from adl.report.fhir import bundle
from adl.report.page import page
from ec.cli.output import write_table
from ec.errors import InputError, Place
from ec.files import replacing, together

FORMAT_VERSION = 1
PAGE = "report.html"


def tables(assessment: Assessment) -> dict[str, pd.DataFrame]:
    scores = assessment.scoring.scores
    return {
        "scores": scores,
        "totals": assessment.totals,
        "total_distribution": total_distribution(scores, assessment.scale),
        "weeks": weekly(scores),
        "changes": assessment.changes,
        "episodes": assessment.scoring.episode_table(),
        "sensor_health": assessment.health,
        "activity_intervals": assessment.activities,
        "vital_signs_findings": assessment.vitals.findings if assessment.vitals else pd.DataFrame(columns=["time"]),
    }


def write(assessment: Assessment, folder: Path | str) -> Path:
    """Write the page, each table as CSV and JSON, and the FHIR bundle. Gives the page's path."""
    folder, named = Path(folder), tables(assessment)
    if folder.is_file():
        raise InputError("this is a file, and a report is a folder", Place(str(folder)), "choose another --out")
    about = {
        "format_version": FORMAT_VERSION,
        "name": assessment.name,
        "scale": assessment.scale,
        "inputs": [{"role": role, "file": path.name} for role, path in assessment.inputs],
        "tables": list(named),
    }
    texts = {
        PAGE: page(assessment),
        "fhir.json": json.dumps(bundle(assessment), ensure_ascii=False),
        "assessment.json": json.dumps(about, ensure_ascii=False, indent=1),
    }
    files = {folder / f"{name}.{ending}": table for name, table in named.items() for ending in ("csv", "json")}
    outputs = {path.resolve() for path in [*files, *(folder / name for name in texts)]}
    for _, path in assessment.inputs:
        if path.resolve() in outputs:
            raise InputError("the report would be written over this input", Place(str(path)), "choose another --out")
    with together():
        for path, table in files.items():
            write_table(assessment.scoring.as_written(table), out=path)
        for name, text in texts.items():
            with replacing(folder / name) as draft:
                draft.write_text(text, "utf-8")
    return folder / PAGE
