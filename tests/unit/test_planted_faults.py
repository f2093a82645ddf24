import ast

from tools.mutate import FAULTS, ROOT


def test_every_fault_still_fits_the_source_and_leaves_it_valid():
    for fault in FAULTS:
        source = (ROOT / "uqlib" / f"{fault.module}.py").read_text(encoding="utf-8")
        assert source.count(fault.old) == 1, fault
        ast.parse(source.replace(fault.old, fault.new))
        assert (ROOT / "tests" / "unit" / f"test_{fault.tests}.py").exists(), fault
