"""Plant faults in a temporary copy of uqlib, one at a time, and see that a unit test catches each.

`python -m tools.checks.mutate` tries them all. Followed by words, such as `votes simex`, it tries
those whose module or name holds one. It exits with 1 if a fault survives. Doctests, chapters,
outside results and pinned random numbers take no part, so each catch comes from a stated property.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
_PATIENCE = 900  # Seconds for one run of the tests.


class Fault(NamedTuple):
    module: str
    tests: str  # The file most likely to catch it, which runs first.
    name: str
    old: str
    new: str


def _in(module: str, tests: str, *changes: tuple[str, str, str]) -> list[Fault]:
    return [Fault(module, tests, *change) for change in changes]


FAULTS = [
    *_in(
        "_engine/linear",
        "least_squares",
        ("one degree of freedom too many", "rows - R.shape[-1],", "rows - R.shape[-1] + 1,"),
        ("weights not rooted", "np.sqrt(weights)[", "weights["),
        ("absent rows counted", "np.count_nonzero(weights, axis=-1)", "weights.shape[-1]"),
        ("leverage transposed", "(at) @ self.root\n", "(at) @ self.root.mT\n"),
        ("near collinearity passes", "if np.abs(inverse).max() > _COLLINEAR:", "if False:"),
    ),
    *_in(
        "methods/intervals",
        "intervals",
        ("widths added", "np.sqrt(noise + estimation)", "(noise**0.5 + estimation**0.5)"),
        ("one-sided quantile", "(df, (1 + checks.level(level)) / 2)", "(df, level)"),
        ("conformal rank from n", "(len(values) + 1) *", "len(values) *"),
        ("coverage ignores the tilt", "1.0 if test.weights is None else test.weights", "1.0"),
        ("nonrespondents fitted", "train.fit_weights, names", "None, names"),
    ),
    *_in(
        "decomposition",
        "decompositions",
        ("groups weighted alike", "(w * v).sum(axis=-1)", "v.mean(axis=-1)"),
        ("Monte Carlo excess kept", "squared_bias=bias**2 - excess", "squared_bias=bias**2"),
        ("variance over n", "var(axis=0, ddof=1)", "var(axis=0)"),
        ("bias with the wrong sign", "predictions - truth", "truth - predictions"),
        ("second-order error dropped", " + 2 * quadratic", ""),
    ),
    *_in(
        "populations",
        "populations",
        ("variance for SD", "np.sqrt(population.variance(X))", "population.variance(X)"),
        ("Cholesky transposed", "cholesky(self._covariance) @", "cholesky(self._covariance).T @"),
        ("marginal loses no signal", "self.noise_variance + lost", "self.noise_variance"),
        ("effect not squared", "world.effect**2", "world.effect"),
        ("Bernoulli variance", "mean * (1 - mean)", "mean / 2"),
    ),
    *_in(
        "sources",
        "sources",
        ("confusion transposed", "matrix[codes]", "matrix.T[codes]"),
        ("a flip may stay put", "rng.integers(1, classes, rows)", "rng.integers(0, classes, rows)"),
        ("correlation not rooted", "< np.sqrt(self.correlation)", "< self.correlation"),
        ("groups span data sets", "repeat * data.n + groups * self.size", "groups * self.size"),
        (
            "shared noise not rescaled",
            "(spare.y.to_numpy() - mean) / sd",
            "spare.y.to_numpy() - mean",
        ),
        ("selection before clustering", "POPULATION SELECTION", "SELECTION POPULATION"),
        ("omission before missingness", "MISSINGNESS OMISSION", "OMISSION MISSINGNESS"),
        ("weights not inverted", "else weights) / chance", "else weights) * chance"),
        ("earlier nonresponse forgotten", "responded &= data.responded", "pass"),
        ("second tilt replaces first", "* (1.0 if data.weights is None else data.weights)", ""),
        ("shift reaches training", "    training = False\n", ""),
    ),
    *_in(
        "simulation",
        "sources",
        ("sources share a stream", '"source", str(name))', '"source")'),
        ("stream keyed by position", "{kind} {seen[kind]}", "{kind} {len(result)}"),
    ),
    *_in(
        "simulation",
        "loop",
        ("deployment reuses rows", 'chunk.stream("deployment")', 'chunk.stream("training")'),
        ("deployment reuses errors", 'chunk.stream(role, "source"', 'chunk.stream("source"'),
        ("nonrespondents' weights judged", "data.weights[data.responded]", "data.weights"),
    ),
    *_in("simulation", "one_data_set", ("scored on damaged y", "y=data.true_y)", "y=data.y)")),
    *_in(
        "_engine/loop",
        "loop",
        ("chunks share a stream", "self.entropy, self.index, key", "self.entropy, key"),
        ("chunks depend on n_jobs", "-repeats // 8", "-repeats // (8 * abs(n_jobs or 1))"),
        ("last chunk too long", "min(size, repeats - start)", "size"),
        ("warnings lost", "task(chunk), chunk.notes", "task(chunk), set()"),
    ),
    *_in("_engine/progress", "loop", ("bar left behind", "leave=False", "leave=True")),
    *_in("_engine/loop", "decompositions", ("error over n", "std(axis=0, ddof=1)", "std(axis=0)")),
    *_in(
        "_engine/stack",
        "learners",
        ("kernel ignores weights", "(1.0 if self.weights is None else self.weights)", "1.0"),
        ("respondents of another set", "block.start + np.flatnonzero", "np.flatnonzero"),
    ),
    *_in(
        "_engine/stack",
        "one_data_set",
        ("every population is stacked", "if type(population) in ROW_BY_ROW:", "if True:"),
    ),
    *_in(
        "_engine/learner",
        "learners",
        ("estimators share a seed", "model.random_state = seed", "model.random_state = 0"),
        ("class columns shift", "pd.Index(classes).get_indexer(learned)", ": len(learned)"),
        ("estimator gets the original", "values[rows].copy() if", "values[rows] if"),
        ("kernel ignores positive", "self.estimator.positive or ", ""),
    ),
    *_in(
        "_engine/contract",
        "estimator_contract",
        ("members of a vote are twins", "start + offset", "start"),
        ("weights are not requested", "sample_weight=predicts(part)", "sample_weight=False"),
    ),
    *_in(
        "_engine/scoring",
        "learners",
        ("Brier score doubled", "(2 if first.shape[-1] == 2 else 1)", "1"),
    ),
    *_in(
        "budgeting",
        "budget",
        ("interaction's sign", "baseline - sum(alone", "baseline + sum(alone"),
        ("gain against the baseline", "damaged - loss[every - {name}, n]", "damaged - baseline"),
        ("every scenario gets more rows", "damage(clean[rows],", "damage(clean[most],"),
        ("scenarios seeded apart", "[later], seeds))", "[later], chunk.seeds(str(len(result)))))"),
    ),
    *_in(
        "methods/labels",
        "label_noise",
        ("joint transposed", "truth[..., None] * matrix", "truth[..., None] * matrix.T"),
        ("inverse transposed", "np.linalg.inv(matrix)", "np.linalg.inv(matrix.T)"),
    ),
    *_in(
        "methods/measurement",
        "simex",
        ("extrapolated to 0", "curve(paths.mean(axis=0), -1)", "curve(paths.mean(axis=0), 0)"),
        ("SD added for variance", "np.sqrt(added) * errors", "added * errors"),
        ("SDs in the caller's order", "for name in names])", "for name in given])"),
    ),
    *_in(
        "methods/pooling",
        "pooling",
        ("finite imputations ignored", "(1 + 1 / m) * between", "between"),
        ("Rubin's degrees of freedom", "(m - 1)", "m"),
    ),
    *_in(
        "methods/votes",
        "votes",
        ("rates transposed", "rates.mT.reshape", "rates.reshape"),
        ("prior dropped", " + _log(prevalence)[:, None]", ""),
        ("patterns counted once", "times / times.sum()", "np.ones(len(times)) / len(times)"),
        ("correlation of votes", "1 / (1 + alpha.sum())", "1 / alpha.sum()"),
    ),
    *_in(
        "methods/shift",
        "shift",
        ("weights point backwards", "softmax(slope * score", "softmax(-slope * score"),
        ("copies are split", "np.bincount(same)[same] <= 10", "np.bincount(same)[same] <= 0"),
        (
            "groups are split across folds",
            "together = _copies(both) if group is None else group",
            "together = _copies(both)",
        ),
    ),
    *_in(
        "realdata/assessment",
        "assessment",
        (
            "calibrated on training rows",
            "model = fitted(_THREE_QUARTERS)",
            "model = fitted(_WHOLE)",
        ),
        ("variance not halved", "gap / 2", "gap"),
        ("halves share a seed", 'chunk.seeds("other half")', 'chunk.seeds("estimator")'),
    ),
    *_in(
        "realdata/_folds",
        "assessment",
        (
            "error ignores groups",
            "mean_of(whole, self.unit, block_of_unit)",
            "mean_of(whole, np.arange(len(self.X)), self.block)",
        ),
        ("tested on copies", "f.train[~copied]", "f.train"),
    ),
    *_in(
        "realdata/_folds",
        "scores_and_splits",
        ("the reader's folds weighted by size", "mass / len(fold.test)", "mass"),
    ),
    *_in(
        "realdata/_estimates",
        "evaluate",
        ("unchecked rows unused", "np.clip(multiple, 0, most)", "0"),
        ("large units hide their pull", " / np.sqrt((1 - size[whole]).clip(1e-12))", ""),
        ("a long tail ends where it was seen to", "_STRETCH = 4", "_STRETCH = 0"),
        (
            "a stratum without errors has none",
            "weights.max() / weights.sum()",
            "weights.min() / weights.sum()",
        ),
    ),
    *_in(
        "realdata/reading/dates",
        "reading_tables",
        ("unclear dates guessed", "if not read(form).equals(read(fitting[0]))]", "if False]"),
    ),
    *_in("realdata/report/page", "report", ("text as markup", "autoescape=True", "autoescape=0")),
    *_in(
        "methods/networks",
        "predictive",
        ("gradient through dead units", " * (output.hidden > 0)", ""),
    ),
    *_in(
        "book/outcomes",
        "experiments",
        ("new row not counted", "() + new_weights)", "())"),
        ("each end may miss 10%", "margin(y - band.upper, level=0.95)", "margin(y - band.upper)"),
        ("ends swapped", ".widened(below, above)", ".widened(above, below)"),
        ("correction backwards", "y - band.middle)", "band.middle - y)"),
    ),
    *_in(
        "_engine/checks",
        "awkward_inputs",
        ("index order ignored", "not values.index.equals(other.index)", "False"),
        (
            "columns matched by position",
            "name)\n        return table[list(columns)]",
            "name)\n        return table.iloc[:, : len(columns)].set_axis(list(columns), axis=1)",
        ),
    ),
    *_in(
        "realdata/reading/tables",
        "reading_tables",
        ("groups kept as a feature", "=special)", "=target)"),
    ),
    *_in(
        "display/text",
        "display_and_data",
        (
            "smallest remainders rounded up",
            "np.argsort(-remainders.round(9)",
            "np.argsort(remainders.round(9)",
        ),
    ),
    *_in(
        "_engine/markdown",
        "display_and_data",
        (
            "minus signs in code",
            'found[0] if found["emphasis"] is None',
            'found[0].replace("-", "−") if found["emphasis"] is None',
        ),
    ),
    *_in(
        "_engine/scoring",
        "scores_and_splits",
        ("a score taken for a loss", "return -self._score(", "return self._score("),
    ),
    *_in(
        "realdata/_losses",
        "scores_and_splits",
        ("jackknife not scaled", "rest / inside * (whole", "(whole"),
    ),
    *_in(
        "realdata/_randomness",
        "evaluate",
        ("a choice of both ends passes", "[missing, scores, abs(scores)]", "[missing, scores]"),
    ),
    *_in(
        "methods/intervals",
        "benchmark",
        ("misses half price", "2 / (1 - level) * miss", "1 / (1 - level) * miss"),
    ),
    *_in(
        "benchmarking",
        "benchmark",
        ("test set overlaps training", "np.sort(order[n:])", "np.sort(order[:n])"),
        ("a tilt is ignored", "weights=data.weights", "weights=None"),
        ("crossed limits pass", "lower > upper", "lower > np.inf"),
        ("clusters are split", "lots if table.groups is None else lots[table.groups]", "lots"),
    ),
    *_in(
        "book/accounts",
        "accounts",
        ("luck counts as bias", "excess = variance / len(fits)", "excess = 0"),
    ),
    *_in(
        "realdata/_sheet",
        "sheets",
        ("a key may be a formula", 'f"\'{cell}" if', "cell if"),
        ("a tidied sheet of format 1 is believed", "/ rows - 1) > 0.002", "/ rows - 1) > 2"),
        ("3.10 is taken for 3.1", "intact = not retyped or", "intact = True or"),
    ),
    *_in(
        "realdata/sampling",
        "sheets",
        ("chances not inverted", "(1 if chosen.all() else level)", "1"),
        ("whole classes share a weight", "while chance in chances.values():", "while False:"),
    ),
    *_in(
        "methods/_shift_classifier",
        "shift",
        (
            "only 20 categories are seen",
            "OneHotEncoder(min_frequency=2)",
            "OneHotEncoder(max_categories=20)",
        ),
    ),
    *_in(
        "realdata/reading/_text",
        "reading_tables",
        (
            "lone quotes swallow rows",
            "if len(record) > 1 and _are_rows(",
            "if False and _are_rows(",
        ),
    ),
    *_in(
        "realdata/audit/_pricing",
        "audit_limits",
        ("a rare flag is bounded", "_LEAST_TO_BOUND = 10", "_LEAST_TO_BOUND = 0"),
        ("unseen faults ignored", "max(at_most, unseen, spoiled)", "max(at_most, unseen)"),
    ),
    *_in(
        "realdata/audit/_neighbours",
        "audit_limits",
        ("interactions ignored", "if mean > by_luck * se:", "if False:"),
    ),
    *_in(
        "realdata/audit/result",
        "audit_limits",
        ("bought on the estimate", "if low > cost:", "if gain > cost:"),
        ("declined on the estimate", "if high < cost:", "if gain < cost:"),
    ),
    *_in("realdata/report/page", "report", ("smallest step first", "-step.size", "step.size")),
    *_in(
        "realdata/report/guesses",
        "report",
        ("repeated id not grouped", ".duplicated().mean() > 0.01", ".duplicated().mean() > 1"),
    ),
    *_in(
        "realdata/report/sections/deployment",
        "report",
        ("groups kept from the shift", "groups=groups, rng", "rng"),
    ),
    *_in(
        "realdata/report/saving",
        "command",
        ("any page replaced", "and not is_page(path)", "and False"),
        ("any table replaced", "and not _is_corrected(path)", "and False"),
    ),
    *_in(
        "realdata/report/guesses",
        "command",
        ("corrections alone accepted", "changed.mean() > 0.95", "changed.mean() > 1"),
    ),
]


def first_failure(copy: Path, *paths: str) -> str | None:
    """The first test to fail. A fault that stops the tests running is an error, not a catch."""
    command = [sys.executable, "-m", "pytest", "-xq", "-rfE", "--tb=no", *paths]
    command += ["--deselect", "tests/unit/test_loop.py::test_a_seed_keeps_its_numbers"]
    # Compiling the dependencies takes longer than most tests, so their bytecode is kept. Not
    # uqlib's: it is matched by size and second, so one fault's could serve the next.
    bytecode = copy.parent / "bytecode"
    shutil.rmtree(bytecode.joinpath(*copy.parts[1:], "uqlib"), ignore_errors=True)
    settings = {
        "PYTHONPATH": str(copy),  # So that workers and kernels import the copy too.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(bytecode),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "OMP_NUM_THREADS": "1",
        "PYTHONIOENCODING": "utf-8",
    }
    run = subprocess.run(
        command,
        cwd=copy,
        env=os.environ | settings,
        capture_output=True,
        encoding="utf-8",
        timeout=_PATIENCE,
    )
    failure = re.search(r"^(?:FAILED|ERROR) tests/unit/(\S+::\w+)", run.stdout, re.MULTILINE)
    if run.returncode and not failure:
        raise SystemExit(f"The tests did not run:\n{run.stdout}{run.stderr}")
    return failure[1] if failure else None


def catch(copy: Path, fault: Fault) -> str | None:
    path, likely = copy / "uqlib" / f"{fault.module}.py", f"tests/unit/test_{fault.tests}.py"
    source = path.read_text(encoding="utf-8")
    path.write_text(source.replace(fault.old, fault.new), encoding="utf-8")
    try:
        return first_failure(copy, likely) or first_failure(copy, "tests/unit", "--ignore", likely)
    finally:
        path.write_text(source, encoding="utf-8")


def fits(fault: Fault) -> bool:
    source = (ROOT / "uqlib" / f"{fault.module}.py").read_text(encoding="utf-8")
    return source.count(fault.old) == 1


def main(words: list[str]) -> int:
    chosen = [f for f in FAULTS if not words or any(w in f"{f.module} {f.name}" for w in words)]
    if not chosen:
        raise SystemExit(f"No fault matches {words}.")
    if stale := [fault.name for fault in chosen if not fits(fault)]:
        raise SystemExit(f"The source has changed under these faults; update them: {stale}")
    with TemporaryDirectory() as folder:
        copy = Path(folder).resolve() / "project"
        # That test looks at files which the copy does not have.
        skip = shutil.ignore_patterns("__pycache__", "test_documented_names.py")
        for part in "uqlib", "tests/unit":
            shutil.copytree(ROOT / part, copy / part, ignore=skip)
        shutil.copy(ROOT / "pyproject.toml", copy)
        if failure := first_failure(copy, "tests/unit"):
            raise SystemExit(f"{failure} fails with no fault planted.")
        survivors = 0
        for fault in chosen:
            test = catch(copy, fault)
            survivors += test is None
            print(f"{fault.module}: {fault.name}: {test or 'SURVIVED'}", flush=True)
    print(f"{len(chosen)} faults planted, {survivors} survived.")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
