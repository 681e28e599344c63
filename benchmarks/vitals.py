"""Every vital-signs method on the real records: trained on the first half of each, scored on the second."""

import logging

from measure import SHARED

import fault.vitals

RECORDS = sorted((SHARED / "data" / "vitals").glob("*.csv"))


def main() -> None:
    logging.disable(logging.WARNING)
    for mode, methods in [("smooth", {}), ("filter", {"methods": ["default"]})]:
        scores = fault.vitals.evaluate(RECORDS, rounds=10, mode=mode, **methods)
        for table in (scores.faults, scores.crises):
            print(f"--mode {mode}", table.round(4).to_string(index=False), sep="\n", end="\n\n")
    for record in RECORDS:
        scores = fault.vitals.evaluate(record, rounds=10, methods=["default", "paper"])
        table = scores.faults.pivot(index="fault", columns="method", values=["tpr", "fpr"])
        print(record.stem, table.round(4).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
