"""Every name of the first release that a script, a baseline or an adapter can hold is still valid."""

import re
import subprocess
import sys

from fwbench import catalog, envs, worker


def test_every_environment_still_runs_each_of_its_configurations(surface):
    matrix = envs.load_matrix()
    for environment, configs in surface["environments"].items():
        specs = envs.select(matrix, configs=configs, ids=[environment])
        assert {spec.id: set(spec.configs) for spec in specs} == {environment: set(configs)}


def test_every_configuration_can_be_asked_for_under_its_name(surface):
    matrix = envs.load_matrix()
    for framework, configs in surface["configurations"].items():
        specs = envs.select(matrix, [framework], configs=configs)
        assert {config for spec in specs for config in spec.configs} == set(configs)


def test_every_nox_session_exists(root, surface):
    listed = subprocess.run([sys.executable, "-m", "nox", "--list"], cwd=root, capture_output=True, text=True)
    assert set(surface["sessions"]["names"]) <= set(re.findall(r"^[*-] (\S+)", listed.stdout, re.M))


def test_no_scenario_counts_as_changed(data, surface):
    scenarios = catalog.load([data / "user/scenarios"]).scenarios
    assert {name: scenarios[name].digest for name in surface["digests"]} == surface["digests"]


def test_every_verb_takes_each_of_its_flags(bench, surface):
    for verb, flags in surface["verbs"].items():
        done = bench(verb, "--help")
        assert done.status == 0, verb
        assert set(flags) <= set(re.findall(r"--[\w-]+", done.stdout)), verb


def test_the_adapter_protocol_has_every_name_and_member(surface):
    assert set(surface["worker"]) <= set(worker.__all__)
    for name, members in surface["worker"].items():
        found = getattr(worker, name)
        assert set(members) <= {*dir(found), *getattr(found, "__annotations__", ())}, name
