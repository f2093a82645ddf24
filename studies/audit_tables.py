"""Hold `audit` against the truth, the plain method and the oracle, on real tables.

The word "tuning" runs the tables on which the method was chosen, in place of the others.
"""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from . import record, tables
from .audit_trials import CHECKED, few_wrong_verdicts, judged, trials


def one_table(table: tables.Table, runs: int) -> pd.DataFrame:
    X, y, groups = tables.load(table)
    versions = tables.damaged(X, y, np.random.default_rng(list(table.name.encode())))
    return pd.concat(
        trials(model, *version, runs, groups, table.rare).assign(model=kind, table=table.name)
        for kind, model in tables.models(y.dtype.kind == "O").items()
        for version in versions
    )


def compared(found: pd.DataFrame, repair: str) -> list[record.Target]:
    """For one kind of repair, the audit less the plain method, on the same draws."""
    found = found[found.repair == repair]
    ours, plain = (found[found.method == each].reset_index() for each in ("audit", "plain"))
    errors = (ours.error**2 - plain.error**2) / np.mean(plain.error**2)
    buys = (1 * ours.bought - plain.bought)[ours.truth > 0]
    return [
        record.Target(
            f"Squared error, over the plain method's ({repair})",
            1 + errors.mean(),
            most=1,
            se=errors.sem(),
        ),
        record.Target(
            f'"Buy" at a quarter of the true gain, less the plain method\'s ({repair})',
            buys.mean(),
            least=0,
            se=buys.sem(),
            form=".1%",
        ),
    ]


def main() -> None:
    args = record.options("audit_tables", __doc__, runs=12)
    listed = tables.TUNING if args.words == ["tuning"] else tables.HELD_BACK
    chosen = [t for t in listed if args.words in ([], ["tuning"]) or t.name in args.words]
    jobs = (delayed(one_table)(table, args.runs) for table in chosen)
    found = judged(pd.concat(Parallel(args.jobs)(jobs), ignore_index=True))

    def by_method(values: pd.Series) -> pd.DataFrame:
        kinds = [found.repair.rename("Repair"), found.model.rename("Model"), found.method]
        return values.groupby(kinds, sort=False).mean().unstack(sort=False)

    errors, buys = (
        by_method(found.error**2) ** 0.5,
        by_method((1.0 * found.bought).where(found.truth > 0)),
    )
    verdicts = by_method(found.wrong)[["plain", "audit"]].add_prefix("Wrong, ")
    verdicts = verdicts.join(by_method(found.within)[["plain", "audit"]].add_prefix("Within, "))
    record.finish(
        "audit_tables",
        {
            "The root mean squared error of the gain, as a share of the loss.": errors,
            'How often the verdict is "buy" at a quarter of the true gain.': buys,
            "How often a verdict at half or twice the true gain is wrong, and how often the true "
            "gain is within the limits.": verdicts,
        },
        [target for repair in found.repair.unique() for target in compared(found, repair)]
        + few_wrong_verdicts(found, ["repair", "model"]),
        repeats=f"On each of {len(chosen)} tables, {CHECKED} rows were drawn {args.runs} times for "
        "each repair and model.",
        forms=dict.fromkeys([*errors, *verdicts], ".1%"),
        store=not args.words,
    )


if __name__ == "__main__":
    main()
