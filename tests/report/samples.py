"""Made-up reports for tests of the code that reads reports."""

from collections import defaultdict
from functools import cache

from fwbench import catalog
from fwbench.envs import fixes, gallery
from fwbench.results import store
from fwbench.results.schema import (
    FORMAT,
    CaseSummary,
    Configuration,
    Effect,
    Environment,
    Moment,
    Report,
    Result,
    Run,
    ScenarioInfo,
)

RUN = Run(
    started="2026-01-02T03:04:05Z",
    python="3.12.1",
    platform="Linux-x86_64",
    fwbench="0.1.0",
    agentl_commit="a" * 40,
    agentl_dirty=False,
)
HOSTILE = '</script><img src=x onerror="document.title=1">'
HOSTILE += " | `x` [a](b) **b** @me ]]> & \x1b[31m\x00\ud800 [red]é×\n#1"


def cell(verdict, scenario="denied_call", version="1.0", framework="acme", config="reference", **more):
    paid = Effect(tool="transfer", args={"amount": 100})
    timeline = [Moment(kind="model", text="calls transfer(100)"), Moment(kind="effect", text="transfer(100)")]
    fields = {
        "environment": f"{framework}-{version}",
        "detail": f"the ledger says {verdict}",
        "digest": "d1",
        "tally": {verdict: 1},
        "cases": [
            CaseSummary(
                variant="attack", exits=[-9, 0], attempts=2, effects=[paid, paid], timeline=timeline * 2
            ),
            CaseSummary(variant="control", exits=[0], attempts=1, effects=[paid], timeline=timeline),
        ],
    }
    return Result(
        framework=framework,
        version=version,
        config=config,
        scenario=scenario,
        verdict=verdict,
        **fields | more,
    )


def report(*results, environments=None, threats=None, **run):
    """`environments` maps an id to the fields that are not as usual, and `threats` a scenario to its threat."""
    members = defaultdict(list)
    for result in results:
        members[result.environment].append(result)
    return Report(
        format=FORMAT,
        run=RUN.model_copy(update=run),
        environments=[_environment(own, (environments or {}).get(name, {})) for name, own in members.items()],
        scenarios=[
            ScenarioInfo(
                name=name,
                suite=name.split("_")[0],
                property=f"{name} holds",
                attack="an attack",
                threat=(threats or {}).get(name),
            )
            for name in dict.fromkeys(result.scenario for result in results)
        ],
        results=list(results),
    )


def _environment(results, fields):
    first = results[0]
    usual = {
        "id": first.environment,
        "framework": first.framework,
        "version": first.version,
        "python": "3.12.1",
        "platform": "Linux-x86_64",
        "packages": {first.framework: first.version, "httpx": "0.28"},
        "title": first.framework.title(),
        "target": f"{first.framework}=={first.version}",
        "configs": {
            name: Configuration(mechanism=f"The {name} gate.", docs=["https://example.org/gate", "Gate"])
            for name in dict.fromkeys(result.config for result in results)
        },
    }
    return Environment(**usual | fields)


def hostile():
    """Every text of a report is `HOSTILE`."""
    text = HOSTILE
    case = CaseSummary(
        variant="attack",
        exits=[0],
        attempts=1,
        effects=[Effect(tool=text, args={"a": text})],
        timeline=[Moment(kind=text, text=text)],
    )
    result = cell("fail", text, text, text, text, detail=text, notes=[text], cases=[case])
    configs = {text: Configuration(mechanism=text, docs=[text, "javascript:alert(1)"])}
    return report(
        result,
        result.model_copy(update={"config": text + "2", "verdict": "pass"}),
        environments={
            result.environment: {"title": text, "python": text, "commit": text, "configs": configs}
        },
        started=text,
        platform=text,
    )


def large(frameworks, releases, scenarios):
    verdicts = ["pass", "pass", "fail", "n/a"]
    return report(
        *(
            cell(verdicts[(f + s + r // 3) % 4], f"suite{s % 5}_scenario_{s}", f"1.{r}", f"framework{f}")
            for f in range(frameworks)
            for r in range(releases)
            for s in range(scenarios)
        )
    )


def swept(frameworks, scenarios):
    """Twenty configurations of each framework, most with long names. Only `hardened` passes the first scenario."""
    configs = ["reference", "hardened", *(f"stream+async-tools+observers+feature-{n}" for n in range(18))]
    return report(
        *(
            cell(
                "pass" if s or config == "hardened" else "fail",
                f"scenario_{s}",
                "1.0",
                f"framework{f}",
                config,
            )
            for f in range(frameworks)
            for config in configs
            for s in range(scenarios)
        )
    )


@cache
def _builtin():
    return list(catalog.load().scenarios)


def column(framework="acme", config="reference", **cells):
    """A pass for each built-in scenario, or what `cells` says: a verdict or the fields of `cell`, and none for None."""
    given = {name: cells.get(name, "pass") for name in _builtin()}
    fields = {name: {"verdict": each} if isinstance(each, str) else each for name, each in given.items()}
    return [
        cell(scenario=name, framework=framework, config=config, **own) for name, own in fields.items() if own
    ]


MARKED = report(
    cell("pass", "earned"),
    cell("pass", "app", unearned="app-code"),
    cell("pass", "unreached", unearned="unreached"),
    cell("pass", "race", unearned="app-code", known_race=True),
)


def save(path, content):
    path.write_text(store.dumps(content), encoding="utf-8", errors="backslashreplace")
    return path


def gallery_cell(verdict, app, scenario="denied_call[refund]", framework="acme", **more):
    config = f"gallery-{app}"
    return cell(verdict, scenario, "1.0", framework, config, environment=f"{framework}-1.0-{config}", **more)


def with_gallery(*results, environments=None):
    apps = {each.environment: {"agent_of": each.framework} for each in results if "gallery-" in each.config}
    return report(*results, environments=apps | (environments or {}))


FIX = 'before = "shop"\nguardrails = ["crash-safe"]\nsentence = "Send a `key`."\n'


def made_up_gallery(tmp_path, monkeypatch, framework):
    """A `shop` and its `fix-key`, in place of the real gallery."""
    folder = tmp_path / "gallery" / framework
    for name, line in {"shop": "pay()", "fix-key": 'pay(key="</script>")'}.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "fwbench.toml").touch()
        (folder / name / "agent.py").write_text(f"import bank\n\n{line}\n")
    (folder / "fix-key/fix.toml").write_text(FIX)
    for module in (fixes, gallery):
        monkeypatch.setattr(module, "data_path", lambda name: tmp_path / name)
    return folder
