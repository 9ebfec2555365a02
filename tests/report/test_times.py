from xml.etree.ElementTree import fromstring

from fwbench.gate.baseline import _compact
from fwbench.render import junit
from fwbench.results.repeats import Cell, merge_repeats
from fwbench.results.table import Table
from tests.report.samples import cell, report


def test_junit_has_the_time_of_each_cell_and_their_sums():
    cells = cell("pass", "one", seconds=1.25), cell("fail", "two", seconds=2)
    root = fromstring(junit.render(Table(report(*cells))).encode())
    nodes = [root, *root.iter("testsuite"), *root.iter("testcase")]
    assert [each.get("time") for each in nodes] == ["3.25", "3.25", "1.25", "2.00"]


def test_repeats_add_up_and_a_baseline_has_no_times():
    assert merge_repeats([Cell("pass", "", seconds=1.5)] * 3).seconds == 4.5
    assert "seconds" not in _compact(cell("pass", seconds=1)).model_dump()
