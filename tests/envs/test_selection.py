import re
from pathlib import Path

import pytest

from fwbench.envs import load_matrix, select
from fwbench.errors import UserError

AGENTL = "agentl-0.1.0"
pytestmark = pytest.mark.usefixtures("server")


def chosen(**filters):
    return {spec.id: spec.configs for spec in select(load_matrix(), **filters)}


def test_the_default_is_agentl_and_twelve_pins_with_their_listed_configurations(server):
    default = chosen()
    assert len([name for name in default if not name.endswith("-extras")]) == 13
    assert "async" in default["langgraph-1.2.11"]
    assert default["langgraph-0.6.11"] == ("reference",)
    assert "dbos" not in default["pydantic-ai-2.45.0"]
    assert server.requests == []


def test_the_reference_tag_runs_one_configuration_of_four_environments():
    four = [AGENTL, "langgraph-1.2.11", "pydantic-ai-2.45.0", "crewai-1.15.22"]
    assert chosen(tags=["reference"]) == dict.fromkeys(four, ("reference",))


def test_every_name_of_format_1_runs_in_the_environment_that_it_had():
    old = select(load_matrix(Path(__file__).with_name("matrix_format_1.toml")), tags=["all"])
    assert (len(old), sum(len(spec.configs) for spec in old)) == (29, 57)
    pinned = {spec.target for spec in select(load_matrix(), tags=["all"])}
    assert {spec.target for spec in old} - pinned == {"pydantic-ai==2.82.0", "openai-agents==0.28.0"}
    for spec in (each for each in old if each.target in pinned):
        (today,) = select(load_matrix(), [spec.target], configs=spec.configs)
        assert (today.id, today.configs, today.suites) == (spec.id, spec.configs, spec.suites)
        assert set(spec.configs) <= set(chosen(ids=[spec.id])[spec.id])


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"targets": ["langgraph==1.2.11", "langgraph==1.2.11.0"]}, {"langgraph-1.2.11": ("reference",)}),
        ({"targets": ["crewai"], "tags": ["reference"]}, {"crewai-1.15.22": ("reference",)}),
        ({"targets": ["agentl==latest"]}, {AGENTL: ("reference",)}),
        ({"configs": ["no-never"]}, {AGENTL: ("no-never",)}),
        ({"targets": ["langgraph==0.6.11"], "configs": ["async"]}, {"langgraph-0.6.11": ("async",)}),
        (
            {"tags": ["reference"], "configs": ["dbos", "stream"]},
            {
                "langgraph-1.2.11": ("stream",),
                "pydantic-ai-2.45.0-dbos": ("dbos",),
                "pydantic-ai-2.45.0": ("stream",),
                "crewai-1.15.22": ("stream",),
            },
        ),
        ({"ids": ["pydantic-ai-2.45.0-dbos"]}, {"pydantic-ai-2.45.0-dbos": ("dbos",)}),
        ({"ids": [AGENTL], "configs": ["keyed"]}, {AGENTL: ("keyed",)}),
    ],
)
def test_filters_combine(filters, expected):
    assert chosen(**filters) == expected


def test_each_environment_is_selected_again_by_its_own_target():
    matrix = load_matrix()
    for spec in select(matrix, tags=["all"]):
        assert select(matrix, [spec.target], configs=spec.configs) == [spec]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"targets": ["langraph"]}, "did you mean `langgraph`?"),
        ({"tags": ["referense"]}, "did you mean `reference`?"),
        ({"configs": ["asink"]}, "unknown configuration `asink`"),
        ({"ids": ["crewai-1.15.2"]}, "did you mean `crewai-1.15.22`?"),
        ({"targets": ["crewai"], "configs": ["reference", "async"]}, "it belongs to `langgraph`"),
        ({"targets": ["google-adk"], "tags": ["reference"]}, "no pin of `google-adk` has the tag"),
        ({"targets": ["crewai>=1.9"]}, "is not a target"),
        ({"targets": ["crewai==newest"]}, "`newest` is not a version"),
        ({"targets": ["agentl==9"]}, "agentl@PATH"),
        ({"targets": ["crewai@"]}, "the path after `@` is missing"),
        ({"targets": ["crewai@no/such/folder"]}, "no such file or folder"),
        ({"targets": [f"crewai@{__file__}"]}, "not a wheel"),
    ],
)
def test_bad_filters_are_refused(filters, message):
    with pytest.raises(UserError, match=re.escape(message)):
        chosen(**filters)


def test_latest_is_the_highest_final_release(toy):
    spec = toy("toy==latest")
    assert (spec.id, spec.target, spec.pinned) == ("toy-1.10", "toy==1.10", False)


def test_a_yanked_release_or_a_pre_release_can_be_asked_for_by_name(toy):
    assert [toy(target).version for target in ("toy==1.3.0", "toy==2.0rc1")] == ["1.3", "2.0rc1"]


def test_a_release_that_does_not_exist_is_refused_with_its_neighbours(toy):
    with pytest.raises(UserError, match=re.escape("did you mean `1.4` or `1.10`?")):
        toy("toy==1.5")


def test_a_configuration_has_its_own_environment_on_an_unpinned_release_too(toy):
    (spec,) = select(load_matrix(), ["toy==1.2"], configs=["durable"])
    assert (spec.id, spec.suites, spec.lock) == ("toy-1.2-durable", ("core",), None)
    assert spec.requirements == ("toy==1.2", "friend", "engine")


def test_paths_get_distinct_ids_that_do_not_reveal_them(toy, checkout, server):
    targets = [f"toy@{checkout}", f"toy@{server.folder / 'toy-1.0-py3-none-any.whl'}"]
    specs = select(load_matrix(), targets)
    assert [(spec.target, spec.version) for spec in specs] == [(targets[0], "7.0"), (targets[1], "1.0")]
    assert all(re.fullmatch(r"toy-local-[0-9a-f]{8}", spec.id) for spec in specs)


def test_a_path_to_another_project_is_refused(toy, server):
    with pytest.raises(UserError, match="a wheel of `friend`, not of `toy`"):
        toy(f"toy@{server.folder / 'friend-1-py3-none-any.whl'}")
    with pytest.raises(UserError, match="declares `toy`"):
        toy(f"toy@{server.folder}")


def test_a_name_of_format_1_is_not_applicable_on_a_release_that_lacks_it_and_a_new_name_is_refused():
    assert chosen(targets=["langgraph==0.6.11"], configs=["middleware"]) == {
        "langgraph-0.6.11": ("middleware",)
    }
    with pytest.raises(UserError, match="lacks `middleware`"):
        chosen(targets=["langgraph==0.6.11"], configs=["middleware+stream"])
