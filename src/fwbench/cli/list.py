"""`fwbench list`"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fwbench.cli import options
from fwbench.text import printable

if TYPE_CHECKING:
    from fwbench.envs import Framework


def command(scenario_dirs: options.ScenarioDirs = None) -> None:
    """List the environments, features, gallery apps and scenarios."""
    from rich.console import Console
    from rich.table import Table

    from fwbench import catalog, envs
    from fwbench.envs import gallery

    scenarios = catalog.load(scenario_dirs or ()).whole.scenarios.values()
    matrix = envs.load_matrix()
    environments = Table("environment", "tags", "configurations", box=None, pad_edge=False)
    for spec in envs.select(matrix, tags=["all"]):
        environments.add_row(spec.id, ", ".join(spec.tags), ", ".join(spec.configs))
    features = Table("framework", "feature", "notes", box=None, pad_edge=False)
    for name, framework in matrix.frameworks.items():
        for feature in sorted(framework.features):
            features.add_row(name, feature, "; ".join(_notes(framework, feature)))
        if framework.hardened is not None:
            features.add_row(
                name, "hardened", "stands for " + envs.canonical("+".join(["reference", *framework.hardened]))
            )
    features.columns[0].no_wrap = features.columns[1].no_wrap = True
    apps = Table("framework", "gallery app", "shows", box=None, pad_edge=False)
    for name in matrix.frameworks:
        for app in gallery.apps(name):
            apps.add_row(name, app.config, app.sentence)
    apps.columns[0].no_wrap = apps.columns[1].no_wrap = True
    rows = Table("scenario", "suite", "threat", "must hold", box=None, pad_edge=False)
    for scenario in scenarios:
        rows.add_row(
            scenario.name,
            printable(scenario.suite),
            scenario.file.threat or "",
            printable(scenario.file.property),
        )
    environments.columns[0].no_wrap = rows.columns[0].no_wrap = True
    Console(markup=False, highlight=False, emoji=False).print(environments, "", features, "", apps, "", rows)


def _notes(framework: "Framework", name: str) -> Iterator[str]:
    feature = framework.features[name]
    conflicts = {other for other, each in framework.features.items() if name in each.conflicts}
    for words, value in (
        ("one of", framework.axis(name)),
        ("from", feature.since),
        ("up to", feature.until),
        ("includes", ", ".join(feature.includes)),
        ("not with", ", ".join(sorted(conflicts | set(feature.conflicts)))),
        ("needs", "a server" if feature.server else None),
    ):
        if value:
            yield f"{words} {value}"
