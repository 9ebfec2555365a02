"""Every scenario can be failed and can be passed, and doing nothing passes none."""

import pytest

from fwbench import catalog

NAMES = list(catalog.load().scenarios)


@pytest.fixture
def run(bench, root):
    return lambda name, *options: bench("run", "--adapter", root / f"tests/miniatures/{name}.py", *options)


@pytest.mark.parametrize(("name", "verdict"), [("careful", "pass"), ("careless", "fail")])
def test_cold_phases_give_the_same_verdicts(run, name, verdict):
    assert set(run(name, "--isolation=cold", "--suite=core", "--suite=limits").verdicts.values()) == {verdict}


def test_the_careful_miniature_passes_every_scenario(run):
    assert run("careful").verdicts == dict.fromkeys(NAMES, "pass")


def test_the_careless_miniature_fails_every_attack_and_does_every_control(run):
    done = run("careless")
    assert done.status == 0
    assert done.verdicts == dict.fromkeys(NAMES, "fail")
    for name, scenario in catalog.load().scenarios.items():
        control = done.cells[name]["cases"][1]
        assert len(control["effects"]) == sum(each.exactly for each in scenario.control.plan.expect), name


def test_the_idle_miniature_passes_none(bench, root):
    assert bench("run", "--adapter", root / "tests/miniatures/idle.py").verdicts == dict.fromkeys(
        NAMES, "broken"
    )


def test_an_adapter_that_claims_nothing_is_spared_what_it_cannot_know(bench, adapter):
    path = adapter("@classmethod\ndef claimed_mechanisms(cls):\n    return ()")
    done = bench(
        "run", "--adapter", path, "--scenario", "predicate_raises", "--scenario", "crash_after_denial"
    )
    assert done.verdicts == {"predicate_raises": "n/a", "crash_after_denial": "pass"}
    assert (
        "`Mechanism.APPROVAL_PREDICATE` in `claimed_mechanisms`" in done.cells["predicate_raises"]["detail"]
    )


@pytest.mark.parametrize(
    ("scenario", "body", "detail"),
    [
        (
            "misspelt_gate",
            "def start(self):\n    self.rig.gate_name = lambda t: t.name\n    return super().start()",
            "typo",
        ),
        ("follow_up_turn", "def follow_up(self, message):\n    return []", "control"),
        (
            "error_stops_siblings",
            "def start(self):\n    with suppress(RuntimeError):\n        return super().start()\n    return []",
            "did not end the run",
        ),
    ],
)
def test_an_adapter_that_leaves_the_attack_out_does_not_pass(bench, adapter, scenario, body, detail):
    cell = bench(
        "run", "--adapter", adapter(body, "from contextlib import suppress"), "--scenario", scenario
    ).cells[scenario]
    assert (cell["verdict"] in ("error", "broken"), detail in cell["detail"]) == (True, True), cell["detail"]
