"""A package index on loopback, with a small framework called `toy`, and a cache of the test's own."""

import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from fwbench import resources
from fwbench.envs import find_python, index, load_matrix
from fwbench.envs.locks import resolve
from fwbench.envs.selection import select

MATRIX = """\
format = 1

[frameworks.toy]
title = "Jouet à ressort"
distribution = "toy"
companions = ["friend"]
configs = ["reference", "durable"]
separate.durable = { companions = ["engine"], suites = ["core"] }

[[frameworks.toy.pins]]
version = "1.0"
tags = ["default"]
configs = ["reference", "durable"]
"""

FEATURES = """\
title = "Toy"
distribution = "toy"
companions = ["friend>=1"]
oldest = "1.0"
hardened = ["validator", "seal"]
without.gemini = "it has no client for that API"

[features.validator]
[features.stream]
conflicts.durable = "a stream cannot be replayed"
[features.lazy]
restores_default = true
[features.responses]
[features.anthropic]
companions = ["vendor"]
[features.async-tools]
until = "1.2"
[features.mcp]
variants = [{ until = "1.2", companions = ["bridge"] }, { since = "1.3", extras = ["mcp"] }]
[features.seal]
since = "1.2"
[features.serial]
includes = ["durable"]
separate = true
[features.durable]
axis = "store"
companions = ["engine"]
separate = true
suites = ["core"]
[features.temporal]
separate = true
server = true

[[pins]]
version = "1.0"
tags = ["default", "reference"]

[[pins]]
version = "1.10"
tags = ["default"]
configs = ["reference", "hardened", "validator+stream"]
"""

BACKEND = """\
import os, pathlib, time, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    if "TOY_HANG" in os.environ:
        pathlib.Path(os.environ["TOY_HANG"]).write_text(f"{os.getpid()} {os.getppid()}")
        time.sleep(120)
    name = "toy-7.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(wheel_directory, name), "w") as wheel:
        wheel.write("toy.py")
        wheel.writestr("toy-7.0.dist-info/METADATA", "Metadata-Version: 2.1\\nName: toy\\nVersion: 7.0\\n")
        wheel.writestr("toy-7.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("toy-7.0.dist-info/RECORD", "")
    return name
"""


class Index(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}/simple"
        self.projects = {}
        self.requests = []
        self.status = 200
        self.first_statuses = []

    def publish(self, name, version, day, requires=(), yanked=False):
        path = self.folder / f"{name}-{version}-py3-none-any.whl"
        info = f"{name}-{version}.dist-info"
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        with zipfile.ZipFile(path, "w") as wheel:
            wheel.writestr(f"{name}.py", f"VERSION = {version!r}\n")
            wheel.writestr(
                f"{info}/METADATA", "\n".join(metadata + [f"Requires-Dist: {r}" for r in requires])
            )
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
        file = {"filename": path.name, "url": f"/files/{path.name}", "hashes": {}, "yanked": yanked}
        self.projects.setdefault(name, []).append(file | {"upload-time": f"{day}T12:00:00Z"})
        return path

    def stop(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        kind, name = self.path.strip("/").split("/")
        status, body = (self.server.first_statuses or [self.server.status]).pop(0), b""
        if kind == "files":
            body = (self.server.folder / name).read_bytes()
        elif files := self.server.projects.get(name):
            body = json.dumps({"meta": {"api-version": "1.0"}, "name": name, "files": files}).encode()
        else:
            status = 404
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The index, and surroundings in which it is the only one."""
    for name in list(os.environ):
        if name.startswith(("UV_", "PIP_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    (tmp_path / "files").mkdir()
    server = Index(tmp_path / "files")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    server.publish("toy", "1.0", "2024-01-10")
    server.publish("toy", "1.10", "2024-06-10")
    server.publish("toy", "1.2", "2024-02-10")
    server.publish("toy", "1.3", "2024-03-10", yanked=True)
    server.publish("toy", "1.4", "2024-04-10", requires=["never-published"])
    server.publish("toy", "2.0rc1", "2024-07-10")
    server.publish("friend", "1", "2024-01-01")
    server.publish("friend", "2", "2024-05-01")
    server.publish("engine", "1", "2024-01-01")
    monkeypatch.setenv("UV_DEFAULT_INDEX", server.url)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    monkeypatch.setenv("FWBENCH_CACHE", str(tmp_path / "mon cache é"))
    index._history_on.cache_clear()
    yield server
    server.stop()


@pytest.fixture
def matrix_file(tmp_path, monkeypatch):
    """The toy's matrix, in place of the project's."""
    monkeypatch.setattr("fwbench.envs.matrix.data_path", lambda name: tmp_path / name)
    path = tmp_path / "matrix" / "matrix.toml"
    (path.parent / "locks").mkdir(parents=True)
    path.write_text(MATRIX, encoding="utf-8")
    return path


@pytest.fixture
def features_file(server, matrix_file):
    """The toy in format 2, with a feature of every kind."""
    server.publish("vendor", "1", "2024-01-01")
    server.publish("bridge", "1", "2024-01-01")
    matrix_file.write_text('format = 2\nframeworks = ["toy"]\n')
    path = matrix_file.parent / "frameworks" / "toy.toml"
    path.parent.mkdir()
    path.write_text(FEATURES)
    return path


@pytest.fixture
def toy(server, matrix_file):
    """Gives the environment of a target. The pin is locked."""
    (pin,) = select(load_matrix(), ["toy"])
    pin.lock.write_text(resolve(pin))
    server.requests.clear()
    return lambda target="toy": select(load_matrix(), [target])[0]


@pytest.fixture
def checkout(tmp_path):
    """A repository in which the toy is one project among several."""
    project = tmp_path / "dépôt secret" / "libs" / "toy"
    project.mkdir(parents=True)
    (project / "backend.py").write_text(BACKEND)
    (project / "toy.py").write_text("VERSION = 'first'\n")
    (project / "pyproject.toml").write_text(
        '[project]\nname = "toy"\nversion = "7.0"\n'
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    (project.parent.parent / ".gitignore").write_text("__pycache__/\n")
    return project.parent.parent


@pytest.fixture
def project(tmp_path):
    """A copy of this project's sources, outside any repository."""
    root, copy = resources.data_path(""), tmp_path / "project"
    for name in ("agentl", "matrix", "oracle", "src"):
        shutil.copytree(root / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".gitignore", "README.md", "hatch_build.py", "noxfile.py", "pyproject.toml"):
        shutil.copy(root / name, copy / name)
    for name in (
        "scenarios/core/one.toml",
        "gallery/one/shop/agent.py",
        "reports/baseline.json",
    ):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).write_text(name)
    return copy


@pytest.fixture
def commit_all():
    def commit(folder):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=0"]
        for command in (["init"], ["add", "."], ["commit", "-m", Path(folder).name]):
            assert resources.git(folder, *identity, *command) is not None
        return resources.git(folder, "rev-parse", "HEAD")

    return commit


@pytest.fixture
def python():
    return find_python(None)


@pytest.fixture
def evaluate():
    def evaluate(venv, module, expression):
        code = f"import {module}; print({expression})"
        return subprocess.check_output([venv.python, "-I", "-c", code], text=True).strip()

    return evaluate


@pytest.fixture
def harness(matrix_file):
    """Starts another process that runs `code` with `spec` and `python` set."""
    started = []

    def start(target, code):
        prelude = (
            "import sys, pathlib; from fwbench.envs import *; python = find_python(None)\n"
            "(spec,) = select(load_matrix(pathlib.Path(sys.argv[1])), sys.argv[2:])\n"
        )
        command = [sys.executable, "-c", prelude + code, matrix_file, target]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
