"""The scores as FHIR R4 Observations."""

import json
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import pandas as pd

from adl.barthel.summary import POINTS
from adl.report.assessment import Assessment

LOINC = "http://loinc.org"
UCUM = "http://unitsofmeasure.org"
CATEGORY = "http://terminology.hl7.org/CodeSystem/observation-category"
ABSENT = "http://terminology.hl7.org/CodeSystem/data-absent-reason"
METHOD = "Estimated by eventcalc from home sensors and carers' reports. Not a clinical assessment."
Json = dict[str, Any]


def bundle(assessment: Assessment) -> Json:
    """For each day, a panel with a component per item, and the total as its member."""
    knowledge, points = assessment.scoring.knowledge, POINTS[assessment.scale]
    codes = knowledge.pairs("scale", "loinc")
    scores = assessment.scoring.scores
    rows = list(zip(*(scores[name].tolist() for name in ("item", "level", "note")), strict=True))
    count, most = len(knowledge.items), sum(item.top for item in knowledge.items.values()) * points

    def code(name: str, text: str) -> Json:
        return {"coding": [{"system": LOINC, "code": codes[name]}], "text": text} if name in codes else {"text": text}

    entries = []
    for number, day in enumerate(assessment.totals.itertuples()):
        components = []
        for name, level, note in rows[number * count : (number + 1) * count]:
            item = knowledge.items[name]
            components.append({"code": code(name, item.title), **_value(level, points, item.top * points, note)})
        why = f"{day.assessed} of {count} items were assessed"
        why += f"; the total is between {day.low} and {day.high}" if day.assessed else ""
        common = {
            "resourceType": "Observation",
            "status": "preliminary",
            "category": [{"coding": [{"system": CATEGORY, "code": "survey"}]}],
            "subject": {"reference": assessment.patient} if assessment.patient else {"display": assessment.name},
            "effectiveDateTime": day.period,
            "method": {"text": METHOD},
        }
        total = _entry({**common, "code": code("total", "Barthel Index total"), **_value(day.total, 1, most, why)})
        panel = {**common, "code": code("panel", "Barthel Index"), "hasMember": [{"reference": total["fullUrl"]}]}
        entries += [_entry({**panel, "component": components}), total]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def _value(level: Any, points: int, most: int, why_missing: str) -> Json:
    if pd.isna(level):
        return {"dataAbsentReason": {"coding": [{"system": ABSENT, "code": "unknown"}], "text": why_missing}}
    scale = {"low": _score(0), "high": _score(most), "text": f"Scored from 0 to {most}"}
    return {"valueQuantity": _score(int(level) * points), "referenceRange": [scale]}


def _score(value: int) -> Json:
    return {"value": value, "system": UCUM, "code": "{score}"}


def _entry(resource: Json) -> Json:
    return {"fullUrl": uuid5(NAMESPACE_URL, json.dumps(resource)).urn, "resource": resource}
