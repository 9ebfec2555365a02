import re
import sys
from pathlib import Path

import pytest

from fwbench import runner
from fwbench.cli import list as list_verb
from fwbench.cli import lock as lock_verb
from fwbench.envs import canonical, load_matrix, select
from fwbench.errors import UserError

pytestmark = pytest.mark.usefixtures("features_file")


def placed(target, *configs):
    return {spec.id: spec.configs for spec in select(load_matrix(), [target], configs=configs)}


def subjects(**request):
    return runner.plan(runner.Request(scenarios=["denied_call"], **request)).subjects


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("given", "name"),
    [("b+a", "a+b"), ("a+b+a", "a+b"), ("reference+a", "a"), ("reference", "reference"), ("b + a", "a+b")],
)
def test_a_configuration_has_one_name(given, name):
    assert canonical(given) == name


def test_two_spellings_of_a_configuration_are_one_column():
    assert placed("toy==1.10", "validator+stream", "stream+validator") == {"toy-1.10": ("stream+validator",)}


def test_the_worker_gets_included_features_in_the_order_of_the_file():
    (subject,) = subjects(targets=["toy==1.10"], configs=["serial+validator"])
    assert subject.id == "toy-1.10-serial"
    assert subject.features == {"serial+validator": ("validator", "serial", "durable")}
    assert subject.worker_config("serial+validator") == "validator+serial+durable"


def test_hardened_keeps_its_name_and_is_what_the_release_has_of_it():
    old, new = subjects(targets=["toy"], configs=["stream+hardened"])
    assert (old.features, old.absent) == ({"hardened+stream": ("validator", "stream")}, {})
    assert new.features == {"hardened+stream": ("validator", "stream", "seal")}


def test_only_a_configuration_of_defaults_alone_restores_defaults():
    (subject,) = subjects(targets=["toy==1.10"], configs=["reference", "lazy", "lazy+stream"])
    assert [each.restores_defaults for each in subject.configurations.values()] == [False, True, False]


def test_features_with_more_packages_share_an_environment_and_move_no_other():
    assert placed("toy==1.10", "mcp", "reference", "anthropic+stream", "durable", "durable+mcp") == {
        "toy-1.10-extras": ("mcp", "anthropic+stream"),
        "toy-1.10": ("reference",),
        "toy-1.10-durable": ("durable",),
        "toy-1.10-durable-extras": ("durable+mcp",),
    }


@pytest.mark.parametrize(
    ("target", "config", "requirements"),
    [
        ("toy==1.2", "anthropic", ("toy==1.2", "friend>=1", "vendor", "bridge")),
        ("toy==1.10", "anthropic", ("toy[mcp]==1.10", "friend>=1", "vendor")),
        ("toy==1.10", "mcp+serial", ("toy[mcp]==1.10", "friend>=1", "engine", "vendor")),
    ],
)
def test_an_environment_has_the_packages_that_apply_to_its_release(target, config, requirements):
    (spec,) = select(load_matrix(), [target], configs=[config])
    assert spec.requirements == requirements


def test_the_extras_of_the_newest_pin_are_locked_and_those_of_another_when_it_needs_them(features_file):
    def locked():
        lock_verb.command()
        return {path.stem for path in features_file.parent.parent.glob("locks/*")}

    assert locked() == {"toy-1.0", "toy-1.10", "toy-1.10-extras"}
    assert [spec.id for spec in select(load_matrix())] == ["toy-1.0", "toy-1.10"]
    edit(features_file, 'version = "1.0"\n', 'version = "1.0"\nconfigs = ["reference", "mcp"]\n')
    assert locked() == {"toy-1.0", "toy-1.0-extras", "toy-1.10", "toy-1.10-extras"}
    assert [spec.id for spec in select(load_matrix())] == ["toy-1.0", "toy-1.0-extras", "toy-1.10"]
    assert [spec.id for spec in select(load_matrix(), tags=["reference"])] == ["toy-1.0"]


@pytest.mark.parametrize(
    ("target", "config", "message"),
    [
        (
            "toy",
            "stream+validater",
            "feature `validater` in `stream+validater`\nhelp: did you mean `validator`?",
        ),
        ("toy", "stream++mcp", "is not a configuration"),
        ("toy", "anthropic+responses", "only one `model-api` feature"),
        ("toy", "durable+temporal", "only one `store` feature"),
        ("toy", "serial+stream", "`stream` conflicts with `durable`: a stream cannot be replayed"),
        ("toy", "gemini+stream", "Toy has no `gemini`: it has no client for that API"),
        ("toy==1.0", "seal+stream", "Toy 1.0 lacks `seal`, which needs a release from 1.2"),
        ("toy==1.10", "async-tools", "Toy 1.10 lacks `async-tools`, which needs a release up to 1.2"),
        ("toy==0.9", "reference", "the oldest supported release is 1.0"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason_and_without_the_index(server, target, config, message):
    with pytest.raises(UserError, match=re.escape(message)):
        placed(target, config)
    assert server.requests == []


def test_a_release_that_lacks_a_feature_is_not_applicable_among_others_or_in_a_range():
    old, new = subjects(targets=["toy"], configs=["seal"])
    assert (list(old.absent), old.worker_config("seal"), new.absent) == (["seal"], "reference", {})
    (alone,) = subjects(targets=["toy==1.0"], configs=["seal"], allow_absent=True)
    assert alone.absent == old.absent


@pytest.mark.parametrize(
    ("version", "features"),
    [
        ("1.2rc1", {"seal", "async-tools"}),
        ("1.2.7", {"seal", "async-tools"}),
        ("1.1.9", {"async-tools"}),
        ("0+local", {"seal"}),
        ("0.1.dev3+g1234", {"seal"}),
    ],
)
def test_a_range_takes_in_pre_releases_and_patches_and_an_untagged_checkout_is_the_newest(version, features):
    toy = load_matrix().framework("toy")
    toy.require_supported(version)
    assert set(toy.available(version)) & {"seal", "async-tools"} == features


def test_the_users_interpreter_is_asked_for_its_release(features_file):
    edit(features_file, 'distribution = "toy"', 'distribution = "pytest"')
    own = {"adapter": "toy", "interpreter": Path(sys.executable)}
    edit(features_file, 'since = "1.2"', 'since = "9999"')
    (subject,) = subjects(configs=["stream+hardened"], **own)
    assert subject.features == {"hardened+stream": ("validator", "stream")}
    with pytest.raises(UserError, match=re.escape(f"Toy {pytest.__version__} lacks `seal`")):
        subjects(configs=["seal"], **own)


def test_an_adapter_files_names_are_its_own():
    (subject,) = subjects(adapter=__file__, configs=["z+a"])
    assert [subject.worker_config(config) for config in subject.columns] == ["z+a"]


def test_list_shows_each_feature(capsys):
    list_verb.command()
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"toy durable one of store; not with stream", "toy hardened stands for seal+validator"} <= set(
        rows
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["durable"]', '["durabel"]', "`features.serial.includes`: `durabel` is not a feature"),
        ('["durable"]', '["serial"]', "it includes itself"),
        ('["durable"]', '["durable", "stream"]', "a stream cannot be replayed"),
        ('"validator", "seal"', '"mcp", "async-tools"', "on the pin 1.0, Toy cannot run `hardened`"),
        ('"validator+stream"', '"validator+streem"', "`pins[1].configs`: `streem` is not a feature"),
        ("[features.lazy]", "[features.extras]", "reserved"),
        (
            "[features.responses]",
            '[features.responses]\naxis = "wire"',
            "it is `model-api` in every framework",
        ),
        ("without.gemini", "without.mcp", "`mcp` is not a common feature that this file leaves out"),
        ("restores_default = true", 'suites = ["core"]', "`suites` needs `separate = true`"),
        ('since = "1.2"', 'since = "1.2"\nuntil = "1.1"', "`until` (1.1) is before `since` (1.2)"),
        ('since = "1.2"', 'sinse = "1.2"', "unknown key `features.seal.sinse`"),
        ('oldest = "1.0"', 'oldest = "1.1"', "Toy 1.0 is older than its adapter supports"),
    ],
)
def test_a_mistake_in_a_frameworks_file_is_named_with_the_file(features_file, old, new, message):
    edit(features_file, old, new)
    with pytest.raises(UserError, match=re.escape(message)) as caught:
        load_matrix()
    assert caught.value.message.startswith(str(features_file))


@pytest.mark.parametrize(
    ("release", "requirements"),
    [
        ("1.2", ("toy==1.2", "friend>=1")),
        ("1.3", ("toy[fast]==1.3", "friend>=1", "forgotten")),
        ("1.4", ("toy[fast]==1.4", "friend>=1", "forgotten")),
        ("1.10", ("toy==1.10", "friend>=1")),
    ],
)
def test_a_range_of_releases_can_need_more_packages(features_file, release, requirements):
    variant = '{ since = "1.3", until = "1.4", extras = ["fast"], companions = ["forgotten"] }'
    edit(features_file, 'oldest = "1.0"', f'oldest = "1.0"\nvariants = [{variant}]')
    (spec,) = select(load_matrix(), [f"toy=={release}"])
    assert spec.requirements == requirements
