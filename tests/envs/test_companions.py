import re

import pytest

from fwbench import runner
from fwbench.envs import InstallError, build, index, load_matrix, package_releases, select
from fwbench.errors import UserError


def test_a_companion_gives_a_pin_another_environment_that_says_so(toy):
    spec = toy("toy==1.0,Friend==2.0")
    assert (spec.id, spec.target) == ("toy-1.0-with-friend-2", "toy==1.0,friend==2")
    assert (spec.title, spec.lock, spec.tags) == ("Jouet à ressort", None, ())
    assert toy(spec.target) == spec == toy("toy==1.0,friend==latest")


def test_the_order_of_companions_does_not_matter(toy):
    assert toy("toy==1.2,friend==1,engine==1") == toy("toy==1.2,engine==1,friend==1")


def test_a_companions_version_replaces_the_matrixs_and_keeps_its_extras(toy, matrix_file):
    matrix_file.write_text(matrix_file.read_text("utf-8").replace('"friend"', '"friend[x]>=2"'), "utf-8")
    assert toy("toy==1.2,friend==1").requirements == ("toy==1.2", "friend[x]==1")


@pytest.mark.parametrize(("target", "friend"), [("toy==1.0,friend==2", "2"), ("toy==1.10,friend==1", "1")])
def test_a_companion_newer_or_older_than_the_release_is_installed_and_then_needs_no_index(
    toy, python, server, evaluate, target, friend
):
    with build(toy(target), python) as venv:
        assert evaluate(venv, "friend", "friend.VERSION") == friend
    server.requests.clear()
    index._history_on.cache_clear()
    with build(toy(target), python):
        assert server.requests == []


def test_a_companion_that_the_release_forbids_is_a_reason(toy, python, server):
    server.publish("toy", "1.5", "2024-06-01", requires=["friend>=2"])
    index._history_on.cache_clear()
    with pytest.raises(InstallError, match="friend>=2"):
        build(toy("toy==1.5,friend==1"), python)


def test_a_path_with_a_comma_takes_companions_and_stays_out_of_the_report(toy, checkout):
    path = checkout.rename(checkout.with_name("one, two"))
    request = runner.Request(targets=[f"toy@{path},friend==1"], scenarios=["denied_call"])
    (subject,) = runner.plan(request).subjects
    assert (subject.target, subject.spec.source) == ("toy@PATH,friend==1", path / "libs" / "toy")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("toy==1.0,friend", "`friend` does not pin a companion"),
        ("toy==1.0,friend>=1", "`friend>=1` does not pin a companion"),
        ("toy==1.0,", "does not pin a companion"),
        ("toy==1.0,friend==two", "`two` is not a version"),
        ("toy==1.0,friend==1.5", "did you mean `1` or `2`?"),
        ("toy==1.0,stranger==1", "does not have `stranger`"),
        ("toy==1.0,friend==1,friend==2", "names `friend` twice"),
        ("toy==1.0,toy==1.2", "names `toy` twice"),
    ],
)
def test_a_bad_companion_is_refused(toy, target, message):
    with pytest.raises(UserError, match=re.escape(message)):
        toy(target)


def test_a_bundled_framework_takes_no_companion(server):
    with pytest.raises(UserError, match="AGENT-L has no companions"):
        select(load_matrix(), ["agentl,friend==1"])


def test_the_releases_of_any_package_can_be_listed(server):
    assert [each.version for each in package_releases("Friend")] == ["1", "2"]
    with pytest.raises(UserError, match="is not the name of a package"):
        package_releases("friend==1")
