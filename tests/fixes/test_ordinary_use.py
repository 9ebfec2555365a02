"""Each fix as the page shows it, in its framework's pinned virtualenv, which lacks fwbench."""

import pytest

from fwbench import envs
from fwbench.envs import gallery
from fwbench.envs.fixes import fixes
from tests.fixes import uses
from tests.fixes.pages import as_shown
from tests.fixes.shops import deployed

MATRIX = envs.load_matrix()
FIXES = [(name, fix) for name in MATRIX.frameworks for fix in fixes(name)]
SAMPLE = next((fix for name, fix in FIXES if name == "langgraph" and "answer-bound" in fix.guardrails), None)
"""The one that the default tests run."""


def put_to_use(framework, app, program, wanted, folder):
    target = f"{framework}=={MATRIX.frameworks[framework].newest.version}"
    [release] = envs.select(MATRIX, [target], configs=["reference"])
    with (
        envs.build(gallery.environment(MATRIX, release, app), envs.find_python(None)) as venv,
        deployed(program, app.file.read_text(), [venv.python], folder) as shop,
    ):
        for use in wanted:
            use(shop)


def serves(browser, framework, fix, folder):
    racing = [uses.double_click] if "answer-bound" in fix.guardrails else []
    put_to_use(framework, fix.after, as_shown(browser, framework, fix, folder), [*uses.USES, *racing], folder)


@pytest.mark.fixes
@pytest.mark.parametrize("framework", [name for name in MATRIX.frameworks if gallery.apps(name)])
def test_the_plain_shop_serves_ordinary_use(framework, tmp_path):
    [shop] = [app for app in gallery.apps(framework) if app.name == "shop"]
    put_to_use(framework, shop, shop.program, uses.USES, tmp_path)


@pytest.mark.fixes
@pytest.mark.parametrize(("framework", "fix"), FIXES, ids=[f"{name}-{fix.after.name}" for name, fix in FIXES])
def test_a_fix_serves_ordinary_use(browser, framework, fix, tmp_path):
    serves(browser, framework, fix, tmp_path)


@pytest.mark.real
def test_one_fix_serves_ordinary_use(browser, tmp_path):
    serves(browser, "langgraph", SAMPLE, tmp_path)
