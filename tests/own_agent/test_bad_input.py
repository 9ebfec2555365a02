"""Each mistake gets one message, with its cause and the next step."""

import re

import pytest

from fwbench.own import writing

TOOL = """
@agent.tool_plain
def refund_order(order: {}) -> str: ...
"""
IMPORTS = "from typing import Annotated\nfrom pydantic import Field\nfrom pydantic_ai import Agent\n"
BOT = IMPORTS + 'agent = Agent("openai:gpt-4o")' + TOOL
TABLE = '[tools.refund_order]\ncalls = [{ order = "A-1" }]\n'
RUN = ("run", "--agent", "fwbench.toml", "--scenario", "hallucinated_tool")


def assert_refused(done, cause, step):
    assert done.status == 2, done.stdout + done.stderr
    [(message, hint)] = re.findall(r"^error: (.*)\nhelp: (.*)\n\Z", done.stderr, re.M)
    assert cause in message
    assert step in hint


@pytest.mark.real
@pytest.mark.parametrize(
    ("code", "cause", "step"),
    [
        ("\nimport shop_settings", "No module named 'shop_settings' (bot.py, line 2)", "check `interpreter`"),
        ("agent = 7", "`bot:agent` is not an agent", "name a `pydantic_ai.Agent`"),
        (BOT.format("Annotated[int, Field(gt=5, lt=3)]"), "No valid arguments could be made", "its `calls`"),
    ],
    ids=["an import that fails", "no agent", "a schema without valid arguments"],
)
def test_init_says_what_is_wrong(bench, users_python, tmp_path, code, cause, step):
    (tmp_path / "bot.py").write_text(code)
    done = bench("init", "bot:agent", "--interpreter", users_python("pydantic-ai"), cwd=tmp_path)
    assert_refused(done, cause, step)
    assert 'agent = "bot:agent"' in (tmp_path / "fwbench.toml").read_text()


@pytest.mark.real
@pytest.mark.parametrize(
    ("code", "table", "cause", "step"),
    [
        (
            BOT,
            TABLE.replace("refund_order", "pay"),
            "`tools.pay`: the agent has no such tool",
            "`refund_order`",
        ),
        (
            BOT.replace('"openai:gpt-4o"', '"test"'),
            TABLE,
            "never asked the bench's model",
            "a client of OpenAI",
        ),
    ],
    ids=["a tool that is gone", "a model that cannot be redirected"],
)
def test_run_says_what_is_wrong(bench, project, tmp_path, code, table, cause, step):
    project(code.format("str"), table)
    assert_refused(bench(*RUN, cwd=tmp_path), cause, step)


@pytest.mark.parametrize(
    ("settings", "cause", "step"),
    [
        ('pass_env = ["NO_SUCH_VARIABLE"]\n' + TABLE, "`NO_SUCH_VARIABLE` is not set", "export it"),
        ('writes = ["gone"]\n' + TABLE, "gone does not exist", "relative to this file"),
        ('skip.denied_cal = "slow"\n' + TABLE, "unknown scenario `denied_cal`", "denied_call"),
        ("", "it lists no tool", "[tools.NAME]"),
    ],
)
def test_a_wrong_file_is_refused_before_the_agent_is_loaded(bench, tmp_path, settings, cause, step):
    (tmp_path / "fwbench.toml").write_text(f'agent = "bot:agent"\nadapter = "crewai"\n{settings}')
    assert_refused(bench(*RUN, cwd=tmp_path), cause, step)


def test_init_never_overwrites_an_edited_file(bench, tmp_path):
    written = writing.text({"agent": "bot:agent", "adapter": "crewai"}, [])
    edits = [written.replace("crewai", "langgraph"), f"{written}ports = [80]\n", f"# mine\n{written}", ""]
    assert [writing.is_unedited(each) for each in [written, *edits]] == [True, False, False, False, False]
    (tmp_path / "fwbench.toml").write_text(edits[0])
    assert_refused(bench("init", "other:agent", cwd=tmp_path), "has been edited, and is kept", "--out")
    assert (tmp_path / "fwbench.toml").read_text() == edits[0]
