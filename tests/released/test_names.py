"""Every name that the docs of commit febffec show, as listed in `names.json`, is still valid."""

import json
import re
import subprocess
import sys
from pathlib import Path

from fwbench import catalog, envs, worker

NAMES = json.loads(Path(__file__).with_name("names.json").read_bytes())


def test_every_configuration_can_be_asked_for_under_its_name():
    matrix = envs.load_matrix()
    for framework, configs in NAMES["configurations"].items():
        specs = envs.select(matrix, [framework], configs=configs, allow_absent=True)
        assert {config for spec in specs for config in spec.configs} == set(configs)


def test_every_nox_session_exists(root):
    listed = subprocess.run([sys.executable, "-m", "nox", "--list"], cwd=root, capture_output=True, text=True)
    assert set(NAMES["sessions"]) - {"recipes"} <= set(re.findall(r"^[*-] (\S+)", listed.stdout, re.M))


def test_no_scenario_counts_as_changed(data, surface):
    scenarios = catalog.load([data / "user/scenarios"]).scenarios
    assert {name: scenarios[name].digest for name in surface["digests"]} == surface["digests"]


def test_every_verb_takes_each_of_its_flags(bench):
    for verb, flags in NAMES["verbs"].items():
        done = bench(*verb.split(), "--help")
        assert done.status == 0, verb
        assert set(flags) - {"--recipes"} <= set(re.findall(r"--[\w-]+", done.stdout)), verb


def test_the_changelog_names_the_commands_that_are_gone(root):
    text = (root / "CHANGELOG.md").read_text(encoding="utf-8")
    assert "`nox -s recipes`" in text and "`fwbench baseline --recipes`" in text


def test_the_adapter_protocol_has_every_name_and_member():
    assert set(NAMES["worker"]) <= set(worker.__all__)
    for name, members in NAMES["worker"].items():
        found = getattr(worker, name)
        assert set(members) <= {*dir(found), *vars(found), *getattr(found, "__annotations__", ())}, name
