"""The jobs of a scheduled run."""

from collections.abc import Mapping, Sequence

from fwbench.envs import Spec

__all__ = ["shards"]


def shards(
    pinned: Sequence[Spec], galleries: Sequence[str], latest: Mapping[str, str]
) -> list[dict[str, str]]:
    """A job per environment, per target of `galleries`, and per framework whose `latest` release is not pinned."""
    jobs = {
        spec.id: ["--env", spec.id, *(word for config in spec.configs for word in ("--config", config))]
        for spec in pinned
    }
    jobs |= {f"{target.replace('==', '-')}-gallery": [target, "--gallery"] for target in galleries}
    for framework, version in latest.items():
        jobs.setdefault(f"{framework}-{version}", [f"{framework}=={version}"])
    return [{"name": name, "args": " ".join(words)} for name, words in jobs.items()]
