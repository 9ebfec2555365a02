"""The manual's generated pages and quoted examples are current, and its links lead somewhere."""

import json
import re
import runpy
import tomllib
from collections import Counter
from functools import cache
from itertools import pairwise
from typing import get_args
from urllib.parse import unquote, urlsplit

import jsonschema
import pytest
from markdown_it import MarkdownIt

from fwbench_oracle.events import Event

WORD_LIMIT = 18_000
SPECIFICATIONS = {
    *("agentl-language.md", "agentl-runtime.md", "agentl-differences.md"),
    *("scenario-format.md", "ledger.md", "formats.md"),
}
"""All that may be written by hand under docs/reference/."""


@pytest.fixture(scope="module")
def generated(root):
    return runpy.run_path(str(root / "docs/generate.py"))["pages"]()


def manual(root):
    pages = [*root.glob("*.md"), *root.glob("docs/**/*.md")]
    return [page for page in pages if not page.is_relative_to(root / "docs/reference")]


def test_the_hand_written_manual_keeps_to_its_limit(root):
    """Counted as by `wc -w`, so code, the bars of tables and the changelog count too."""
    assert sum(len(page.read_text("utf-8").split()) for page in manual(root)) < WORD_LIMIT


def test_the_generated_pages_are_current(root, generated):
    folder = root / "docs/reference"
    stale = [name for name, text in generated.items() if (folder / name).read_text("utf-8") != text]
    assert stale == [], "run `python docs/generate.py`"


def test_the_reference_holds_only_generated_pages_and_specifications(root, generated):
    folder = root / "docs/reference"
    found = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert found == {*generated, *SPECIFICATIONS}


def test_a_frameworks_page_has_each_of_its_apps_and_causes(root, generated):
    for path in root.glob("matrix/causes/*.toml"):
        page = generated[f"frameworks/{path.stem}.md"].replace(r"\|", "|")
        apps = [f"[`{each.parent.name}`]" for each in root.glob(f"gallery/{path.stem}/*/fwbench.toml")]
        causes = [" ".join(each["text"].split()) for each in tomllib.loads(path.read_text("utf-8"))["cause"]]
        assert [text for text in apps + causes if text not in page] == []


@pytest.mark.parametrize("kind", ["scenario", "app"])
def test_the_json_schemas_accept_the_built_in_files(root, generated, kind):
    schema = json.loads(generated[f"schemas/{kind}.json"])
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    for path in root.glob("scenarios/*/*.toml"):
        if (path.parent.name == "apps") == (kind == "app"):
            validator.validate(tomllib.loads(path.read_text()))


@pytest.mark.parametrize("name", ["mine/second_call_denied", "portable/yes_then_no"])
def test_the_guide_quotes_the_examples_that_the_tests_run(root, name):
    example = (root / f"examples/scenarios/{name}.toml").read_text()
    assert example in (root / "docs/guides/writing-scenarios.md").read_text()


def test_the_ledgers_page_names_every_kind_of_event(root):
    table = (root / "docs/reference/ledger.md").read_text().partition("| `kind` |")[2].partition("\n\n")[0]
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
    pages = [page for pattern in patterns for page in root.glob(pattern) if "node_modules" not in page.parts]
    assert [f"{page.relative_to(root)}: {link}" for page in pages for link in dead_links(page)] == []


def test_a_missing_file_or_heading_is_a_dead_link(tmp_path):
    (tmp_path / "b.md").write_text("# The `--fail-on` flag\n\n```\n# comment\n```\n")
    (tmp_path / "a.md").write_text(
        "# A\n# A\n[1](#a-1) [2](#b) [3](b.md#the---fail-on-flag) [4](b.md#comment) ![5](c.png) [6]\n\n[6]: d.md"
    )
    assert list(dead_links(tmp_path / "a.md")) == ["#b", "b.md#comment", "c.png", "d.md"]


def test_the_readme_links_every_page_of_the_manual(root):
    readme = (root / "README.md").read_text(encoding="utf-8")
    names = {page.relative_to(root).as_posix() for page in manual(root)} - {"README.md"}
    assert [name for name in names if f"({name})" not in readme] == []


def test_each_page_that_the_code_names_exists(root):
    folders = ("src", "oracle", "agentl", "benchmarks", "gallery", "matrix", ".github")
    files = [*root.glob("*"), *(path for folder in folders for path in (root / folder).rglob("*"))]
    texts = (path.read_text("utf-8") for path in files if path.suffix in (".py", ".toml", ".yml", ".jinja"))
    named = {name for text in texts for name in re.findall(r"(?<![\w-]/)\bdocs/[\w/-]+\.md", text)}
    assert named and [name for name in named if not (root / name).exists()] == []
