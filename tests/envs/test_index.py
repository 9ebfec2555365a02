from datetime import UTC, datetime

import pytest

from fwbench.envs import releases
from fwbench.envs.index import package_releases
from fwbench.envs.index_config import configured_indexes, index_variables
from fwbench.errors import UserError

pytestmark = pytest.mark.usefixtures("server", "matrix_file")


def test_releases_are_in_version_order_without_yanked_and_pre_releases():
    found = releases("toy")
    assert [each.version for each in found] == ["1.0", "1.2", "1.4", "1.10"]
    assert found[0].date == datetime(2024, 1, 10, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("uv/uv.toml", '[[index]]\nurl = "{}"\ndefault = true\n'),
        ("uv/uv.toml", '[pip]\nindex-url = "{}"\n'),
        ("pip/pip.conf", "[global]\nindex-url = {}\n"),
    ],
)
def test_the_index_comes_from_the_users_configuration_file(server, tmp_path, monkeypatch, file, text):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setattr("pypi_simple.PYPI_SIMPLE_ENDPOINT", server.url.replace("simple", "unconfigured"))
    path = tmp_path / "config" / file
    path.parent.mkdir(parents=True)
    path.write_text(text.format(server.url))
    releases("toy")
    assert server.requests == ["/simple/toy/"]


def test_uv_is_given_pips_index_only_when_it_has_none(server, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", server.url + "/pip")
    assert index_variables() == {}
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    assert index_variables() == {"UV_DEFAULT_INDEX": server.url + "/pip"}


def test_a_named_index_gets_its_credentials(server, monkeypatch):
    monkeypatch.setenv("UV_INDEX", f"our-own={server.url}")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "a/b")
    assert configured_indexes()[0] == [server.url.replace("//", "//me:a%2Fb@")]


def test_an_earlier_index_without_dates_wins_over_the_default(tmp_path, monkeypatch):
    page = tmp_path / "simple" / "toy" / "index.html"
    page.parent.mkdir(parents=True)
    page.write_text('<a href="toy-0.5.tar.gz">toy-0.5.tar.gz</a>')
    monkeypatch.setenv("UV_INDEX", page.parent.parent.as_uri())
    assert [(each.version, each.date, each.cutoff) for each in releases("toy")] == [("0.5", None, None)]


@pytest.mark.parametrize(("status", "message"), [(None, "unreachable"), (403, "403"), (404, "does not have")])
def test_a_failing_index_is_a_clear_error_without_credentials(server, monkeypatch, status, message):
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url.replace("//", "//me:hunter2@"))
    server.status = status
    if status is None:
        server.stop()
    with pytest.raises(UserError, match=message) as caught:
        releases("toy")
    assert "hunter2" not in str(caught.value)


def test_a_busy_index_is_asked_again_but_not_for_ever(server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    server.first_statuses = [429, 503]
    assert package_releases("toy")
    server.status = 503
    with pytest.raises(UserError, match="status 503"):
        package_releases("friend")
