from itertools import combinations, combinations_with_replacement

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fwbench import runner
from fwbench.envs import Framework, canonical, load_matrix, sweep
from fwbench.envs.features import COMMON


def framework(features):
    return Framework.model_validate(
        {"title": "Toy", "distribution": "toy", "features": features, "pins": [{"version": "3"}]}
    )


@st.composite
def frameworks(draw):
    features = {}
    for name in "abcdefgh"[: draw(st.integers(0, 8))]:
        earlier = st.lists(st.sampled_from(list(features)), max_size=1) if features else st.just([])
        table = {
            "axis": draw(st.sampled_from([None, None, "x", "y"])),
            "since": draw(st.sampled_from([None, None, "2"])),
            "until": draw(st.sampled_from([None, None, None, "2"])),
            "separate": draw(st.sampled_from([False, False, True])),
            "includes": draw(earlier),
        }
        implied = framework(features).expand(table["includes"])
        table["conflicts"] = {other: "no" for other in draw(earlier) if other not in implied}
        features[name] = table
    return framework(features)


def rows(toy, configs, version):
    meanings = [toy.configuration(config, version) for config in configs]
    return [set(each.features) for each in meanings if not each.absent]


@settings(
    derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(frameworks(), st.lists(st.sampled_from("123"), min_size=1, unique=True))
def test_each_release_runs_every_pair_that_it_can_combine(toy, versions):
    configs = sweep(toy, versions)
    assert configs[0] == "reference"
    assert configs == list(dict.fromkeys(map(canonical, configs))) == sweep(toy, versions[::-1])
    engines = {name for name, each in toy.features.items() if each.separate}
    for version in versions:
        runnable = rows(toy, configs, version)
        for pair in combinations_with_replacement(toy.available(version), 2):
            if not toy.conflict(pair):
                holding = [row for row in runnable if set(pair) <= row]
                assert holding
                assert engines & set(toy.expand(pair)) or any(not row & engines for row in holding)


def test_the_common_features_take_no_more_configurations_than_their_two_largest_axes_force():
    toy = framework({name: {} for name in COMMON})
    configs = sweep(toy, ["3"])
    assert len(configs) <= 1 + 4 * 3 + 1
    pairs = {pair for row in rows(toy, configs, "3") for pair in combinations(sorted(row), 2)}
    assert len(pairs) == len(COMMON) * (len(COMMON) - 1) // 2 - 6 - 3 - 3


@pytest.mark.usefixtures("features_file")
def test_an_engine_with_a_server_is_swept_only_when_it_is_named():
    toy = load_matrix().framework("toy")
    assert not any("temporal" in config for config in sweep(toy, ["1.10"]))
    named = sweep(toy, ["1.10"], ["temporal"])
    assert "temporal" in named
    assert any({"temporal", "validator"} <= row for row in rows(toy, named, "1.10"))


@pytest.mark.usefixtures("features_file")
def test_releases_that_are_swept_together_get_the_same_list():
    request = runner.Request(targets=["toy==1.0", "toy==1.10"], scenarios=["denied_call"], sweep=True)
    lists = {"1.0": set(), "1.10": set()}
    for subject in runner.plan(request).subjects:
        lists[subject.spec.version] |= set(subject.columns)
    assert lists["1.0"] == lists["1.10"] == set(sweep(load_matrix().framework("toy"), lists))
