import datetime
from dataclasses import replace
from xml.etree.ElementTree import fromstring

from fwbench.releases.model import Release
from fwbench.site import feed
from tests.site.histories import chronicle, history, hostile, raw_exceptions, sample

ATOM = {"": "http://www.w3.org/2005/Atom"}


def parsed(*chronicles, base=""):
    return fromstring(feed.render(chronicles, "all", "feed.xml", "index.html", base).encode())


def texts(root, path):
    return [each.text for each in root.findall(path, ATOM)]


def links(root):
    return [each.get("href") for each in root.findall(".//link", ATOM)]


def test_each_release_with_an_established_change_is_an_entry_the_newest_first():
    root = parsed(sample())
    titles = [
        "CrewAI 1.6: 1 regression (1 from a companion package)",
        "CrewAI 1.4: 1 fix",
        "CrewAI 1.3: 1 regression",
    ]
    assert texts(root, "entry/title") == titles
    companion, fix, _ = texts(root, "entry/content")
    assert "A companion package changed, not the framework (mcp 1.9 → 2.0)" in companion
    assert 'href="https://example.org/1.3"' in fix
    assert "fwbench diff crewai==1.3 crewai==1.4" in fix


def test_one_exception_in_several_scenarios_is_one_finding_in_a_sentence():
    root = parsed(raw_exceptions())
    (content,) = texts(root, "entry/content")
    assert texts(root, "entry/title") == ["CrewAI 1.1: 2 fixes"]
    assert (content.count("that has no result"), "x.Y" in content) == (1, False)
    assert "Fix: 3 scenarios" in content and "4 of 4 scenarios measured" in content


def test_the_feed_and_its_entries_have_what_rfc_4287_requires():
    undated = history(denied_call="PF")
    undated.releases["1.1"] = Release("1.1")
    root = parsed(sample(), chronicle(undated))
    nodes = [root, *root.findall("entry", ATOM)]
    for node in nodes:
        (identity,), (title,), (updated,) = (texts(node, name) for name in ("id", "title", "updated"))
        assert identity.startswith("urn:uuid:") and title
        assert datetime.datetime.fromisoformat(updated).tzinfo and updated <= texts(root, "updated")[0]
        assert len(node.findall("link[@rel='alternate']", ATOM)) == 1
    assert len({texts(node, "id")[0] for node in nodes}) == 5
    assert texts(root, "author/name") == ["fwbench"]


def test_an_entry_keeps_its_id_and_date_as_the_history_grows_and_the_site_moves():
    grown = replace(history(denied_call="PFFP"), updated=datetime.date(2027, 1, 1))
    for root in (
        parsed(chronicle(history(denied_call="PF"))),
        parsed(chronicle(grown), base="https://a.example/"),
    ):
        assert texts(root, "entry/id")[-1] == "urn:uuid:b1b307fa-2546-5fa4-ae16-83c314c456b7"
        assert texts(root, "entry/updated")[-1] == "2026-01-02T00:00:00Z"


def test_an_entry_is_updated_when_its_release_is_measured_again():
    made = history(denied_call="PF", injection="PF")
    made.put(replace(made.releases["1.1"], tried=datetime.date(2027, 2, 3)))
    root = parsed(chronicle(made))
    assert texts(root, "entry/published") == ["2026-01-02T00:00:00Z"]
    assert texts(root, "entry/updated") == texts(root, "updated") == ["2027-02-03T00:00:00Z"]


def test_links_are_relative_without_a_base():
    told, relative = (
        chronicle(history(denied_call="PF")),
        ["index.html", "feed.xml", "crewai.html#release/1.1"],
    )
    assert links(parsed(told)) == relative
    assert links(parsed(told, base="https://a.example/x/")) == [
        f"https://a.example/x/{each}" for each in relative
    ]


def test_hostile_text_stays_text_in_a_feed_reader():
    (content,) = texts(parsed(hostile()), "entry/content")
    assert "&lt;img src=x" in content
    assert "<img" not in content
