"""What a worker finds around it. Nothing comes from the user's environment but the library path."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import certifi

from fwbench.files import Busy, locked_folder

_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
"""Some interpreters cannot start without it."""
_FIXED = {
    "LANG": "C.UTF-8",
    "NO_COLOR": "1",
    "NO_PROXY": "*",
    "PYTHON_DOTENV_DISABLED": "1",
    # A native thread pool would keep the parent from forking.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Telemetry, update checks and searches for cloud credentials.
    "ANONYMIZED_TELEMETRY": "false",
    "AWS_EC2_METADATA_DISABLED": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TESTING": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "GOOGLE_API_USE_CLIENT_CERTIFICATE": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MASTRA_TELEMETRY_DISABLED": "1",
    "NEXT_TELEMETRY_DISABLED": "1",
    "NO_GCE_CHECK": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
_CERTIFICATE = "one.pem"
_PREFIX = "fwbench-"
_MARKER = ".fwbench-scratch"
"""Written once a scratch folder is locked. So a folder with the marker and without the lock is a dead run's."""


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder for one run. No name in it says anything about a scenario."""
    _remove_abandoned()
    with ExitStack() as lock, tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name:
        root = Path(name).resolve()
        if lock.enter_context(locked_folder(root)):
            (root / _MARKER).touch()
        (root / ".env").touch()  # ends a framework's upward search for one
        # Workers speak no TLS, yet each HTTP client parses the whole trust store. This one is quick to parse.
        end = "-----END CERTIFICATE-----\n"
        bundle = Path(certifi.where()).read_text(encoding="ascii", errors="ignore")
        (root / _CERTIFICATE).write_text(bundle.partition(end)[0] + end)
        yield root


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, Busy):
            if (folder / _MARKER).lstat().st_uid == os.getuid() and not folder.is_symlink():
                with locked_folder(folder) as held:
                    if held:
                        shutil.rmtree(folder, ignore_errors=True)


def new_folder(parent: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix="", dir=parent))


def base_environment(python: Path, root: Path) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    path = f"{python.parent}{os.pathsep}{os.defpath}"
    return {**inherited, **_FIXED, "PATH": path, "SSL_CERT_FILE": str(root / _CERTIFICATE)}


def private_environment(folder: Path) -> dict[str, str]:
    """A process's own home and temporary folder."""
    for name in ("home", "tmp"):
        (folder / name).mkdir(parents=True)
    return {"HOME": str(folder / "home"), "TMPDIR": str(folder / "tmp")}
