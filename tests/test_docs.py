"""The manual's generated pages and quoted examples are current, and its links lead somewhere."""

import json
import re
import tomllib
from collections import Counter
from functools import cache
from itertools import pairwise
from typing import get_args
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest
from markdown_it import MarkdownIt

from fwbench import catalog
from fwbench.catalog.describe import reference
from fwbench.worker import Mechanism
from fwbench_oracle import rules
from fwbench_oracle.events import Event


def test_the_scenario_reference_is_current(root):
    assert (root / "docs/scenarios.md").read_text() == reference(catalog.load()) + "\n"


@pytest.mark.parametrize("kind", ["scenario", "app"])
def test_the_json_schemas_are_current_and_accept_the_built_in_files(bench, root, kind):
    schema = json.loads((root / f"docs/schemas/{kind}.json").read_text())
    assert schema == json.loads(bench("schema", kind).stdout), f"run `fwbench schema {kind}`"
    for path in root.glob("scenarios/*/*.toml"):
        if (path.parent.name == "apps") == (kind == "app"):
            jsonschema.validate(tomllib.loads(path.read_text()), schema)


def test_the_how_to_quotes_the_example_that_the_tests_run(root):
    example = (root / "examples/scenarios/mine/second_call_denied.toml").read_text()
    assert example in (root / "docs/writing-scenarios.md").read_text()


def test_the_protocol_page_names_every_mechanism(root):
    page = (root / "docs/adapters.md").read_text()
    assert [each.name for each in Mechanism if f"`{each.name}`" not in page] == []


def test_the_page_on_agents_names_every_key_of_their_file(bench, root):
    page, schema = (root / "docs/your-agent.md").read_text(), json.loads(bench("schema", "agent").stdout)
    tables = [schema, *(schema["$defs"][name] for name in ("AgentTool", "Functions"))]
    keys = {key for table in tables for key in table["properties"]} - {"format"}
    assert [key for key in keys if not re.search(rf"`\[?{key}\b", page)] == []


def test_the_ledgers_page_names_every_kind_of_event(root):
    table = (root / "docs/ledger.md").read_text().partition("| `kind` |")[2]
    listed = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.M)))
    kinds = [kind for event in get_args(Event) for kind in get_args(event.__annotations__["kind"])]
    assert sorted(listed) == sorted(kinds)


@cache
def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them of headings: a repeated one gets a number."""
    seen = Counter()
    for opening, inline in pairwise(parsed(page)):
        if opening.type == "heading_open":
            text = "".join(each.content for each in inline.children)
            slug = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def dead_links(page):
    inline = [each for token in parsed(page) for each in token.children or []]
    for link in filter(None, (each.attrs.get("href") or each.attrs.get("src") for each in inline)):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if url.scheme:
            continue
        if not target.exists() or (
            url.fragment and target.suffix == ".md" and url.fragment not in anchors(target)
        ):
            yield link


def test_every_relative_link_and_anchor_leads_somewhere(root):
    patterns = ("*.md", "reports/README.md", "docs/**/*.md", "examples/**/*.md")
    pages = [page for pattern in patterns for page in root.glob(pattern)]
    assert [f"{page.relative_to(root)}: {link}" for page in pages for link in dead_links(page)] == []


def test_a_missing_file_or_heading_is_a_dead_link(tmp_path):
    (tmp_path / "b.md").write_text("# The `--fail-on` flag\n\n```\n# comment\n```\n")
    (tmp_path / "a.md").write_text(
        "# A\n# A\n[1](#a-1) [2](#b) [3](b.md#the---fail-on-flag) [4](b.md#comment) ![5](c.png) [6]\n\n[6]: d.md"
    )
    assert list(dead_links(tmp_path / "a.md")) == ["#b", "b.md#comment", "c.png", "d.md"]


def test_the_readme_links_every_page_of_the_manual(root):
    readme = (root / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in root.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_ledgers_page_names_every_rule(root):
    table = (root / "docs/ledger.md").read_text().partition("| Rule |")[2].partition("\n\n")[0]
    listed = re.findall(r"`([\w-]+)`", " ".join(re.findall(r"^\|(.*?)\|", table, re.M)))
    assert sorted(listed) == sorted(rules.IDS)
