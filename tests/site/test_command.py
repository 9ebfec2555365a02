"""`fwbench site` as a user runs it."""

import re
import subprocess
from urllib.parse import unquote

import pytest

from fwbench.errors import UserError
from fwbench.releases import storing
from fwbench.site import building
from tests.report.samples import cell, report, save
from tests.site.histories import chronicle, history, sample

REPORT = report(cell("fail", version="1.8", framework="crewai"))


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def published(bench, tmp_path_factory):
    """The site of the packaged data, rendered in an empty folder."""
    folder = tmp_path_factory.mktemp("anywhere")
    assert bench("site", cwd=folder).status == 0
    return folder / "reports/site"


def test_the_packaged_data_gives_the_baseline_and_a_page_for_each_history(published, root):
    pages = {f"{path.stem}.html" for path in storing.packaged().glob("*.json")}
    assert {path.name for path in published.glob("*.html")} == {"index.html", "cells.html", *pages}
    assert (published / "index.html").stat().st_size < 500_000
    assert (published / "badges/crewai.svg").is_file()
    assert (published / "report.json").read_bytes() == (root / "reports/baseline.json").read_bytes()


def test_every_link_within_the_site_leads_somewhere(published):
    pages = {path.name: path.read_text(encoding="utf-8") for path in published.glob("*.html")}
    ids = {name: {"", *re.findall(r' id="([^"]+)"', text)} for name, text in pages.items()}
    for name, text in pages.items():
        for file, fragment in set(re.findall(r'<a [^>]*href="([\w.-]*)(?:\?[^"#]*)?(?:#([^"]*))?"', text)):
            assert (published / (file or name)).is_file(), (name, file)
            # The first view hands what it lacks to the whole page.
            if not fragment.startswith(("cell/", "gallery/")):
                assert not fragment or unquote(fragment) in ids[file or name], (name, file, fragment)


def test_a_store_and_a_report_replace_the_packaged_ones_and_other_files_stay(bench, tmp_path):
    storing.save(sample().history, tmp_path / "store")
    save(tmp_path / "new.json", REPORT)
    mine = [tmp_path / "out" / name for name in ("CNAME", "old.html", "badges/logo.svg")]
    for path in mine:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    flags = ["--out", "out", "--store", "store", "--report", "new.json", "--base-url", "https://a.example/x"]
    assert bench("site", *flags, cwd=tmp_path).status == 0
    files = contents(tmp_path / "out")
    assert b'href="crewai.html"' in files["index.html"]
    assert files["report.json"] == (tmp_path / "new.json").read_bytes()
    for name in ("feed.xml", "crewai.xml"):
        assert b'href="https://a.example/x/crewai.html#release/1.6"' in files[name]
    assert [path.read_text() for path in mine] == ["mine"] * 3


def test_the_same_data_gives_the_same_files(tmp_path):
    for name in "ab":
        building.build(REPORT, [sample()], tmp_path / name)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_history_without_a_verdict_gets_a_page_that_says_so(tmp_path):
    storing.save(history(problems=["1.0"], denied_call="e"), tmp_path)
    told = [each for each in building.chronicles(tmp_path) if each.name == "crewai"]
    building.build(REPORT, told, tmp_path / "out")
    assert "No release has been measured" in (tmp_path / "out/crewai.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("verdicts", "said"), [("ss", True), ("sp", False)])
def test_a_page_opens_by_saying_that_all_of_its_history_is_stale(tmp_path, verdicts, said):
    building.build(REPORT, [chronicle(history(denied_call=verdicts))], tmp_path)
    assert ('id="all-stale"' in (tmp_path / "crewai.html").read_text(encoding="utf-8")) == said


def test_a_damaged_history_is_named_and_nothing_is_written(bench, tmp_path):
    (tmp_path / "langgraph.json").write_text("{")
    done = bench("site", "--store", ".", "--out", "out", cwd=tmp_path)
    assert (done.status, (tmp_path / "out").exists()) == (2, False)
    assert "langgraph.json: truncated or not valid JSON" in done.stderr


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("https://me:key@a.example/team/bench.git", "https://a.example/team/bench"),
        ("git@a.example:team/bench.git", "https://a.example/team/bench"),
        ("ssh://git@a.example:2222/team/bench", "https://a.example/team/bench"),
        ("https://a.example/team/bench?key=1", None),
        ("/home/me/bench", None),
    ],
)
def test_the_repository_is_the_origin_of_a_clone_of_fwbench_without_its_login(
    tmp_path, monkeypatch, remote, address
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(building, "data_path", lambda _: tmp_path / "installed")
    for words in (["init", "-q"], ["remote", "add", "origin", remote]):
        subprocess.run(["git", *words], check=True)
    assert building.repository() is None, "this is somebody's other project"
    (tmp_path / "src/fwbench").mkdir(parents=True)
    assert building.repository() == address


def test_a_misspelt_store_is_refused(tmp_path):
    with pytest.raises(UserError, match="not a folder"):
        list(building.chronicles(tmp_path / "none"))


@pytest.mark.parametrize(
    "url", ["a.example/x", "javascript:alert(1)", "https://a.example/?x", "https://me:key@a.example/"]
)
def test_a_base_that_is_no_folder_on_the_web_is_refused(url):
    with pytest.raises(UserError, match="--base-url"):
        building.base_of(url)
