"""The manual's generated pages and quoted examples are current."""

import json
import re
import tomllib

import jsonschema
import pytest

from fwbench import catalog
from fwbench.catalog.describe import reference
from fwbench.worker import Mechanism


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


def test_every_relative_link_leads_somewhere(root):
    for page in [root / "README.md", *root.glob("docs/**/*.md")]:
        for link in re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
