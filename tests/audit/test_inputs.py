"""Files as people and tools save them."""

from pathlib import Path

import pytest

UV = Path(__file__).with_name("uv-lock.toml").read_text()
POETRY = """[[package]]
name = "CrewAI"
version = "1.9.0"
groups = ["main", "dev"]
markers = {main = "python_version >= \\"3.11\\"", dev = "sys_platform == \\"linux\\""}
files = [
    {file = "crewai-1.9.0-py3-none-any.whl", hash = "sha256:00"},
]

[package.source]
type = "legacy"
url = "https://index.example/simple"

[metadata]
lock-version = "2.1"
content-hash = "00"
"""
PYLOCK = """lock-version = "1.0"
created-by = "pip"

[[packages]]
name = "crewai"
version = "1.9.0"

[[packages.wheels]]
url = "https://index.example/crewai-1.9.0-py3-none-any.whl"

[packages.wheels.hashes]
sha256 = "00"
"""
PIPENV = """{
    "_meta": {"pipfile-spec": 6, "sources": []},
    "default": {"crewai": {"hashes": ["sha256:00"], "markers": "python_version >= '3.10'", "version": "==1.9.0"}},
    "develop": {}
}
"""


@pytest.fixture(autouse=True)
def _crewai(history):
    history("1.9.0 1.9.1", denied_call="fp")


@pytest.mark.parametrize(
    "text",
    [
        "crewai==1.9.0",
        "CrewAI [tools, litellm] == 1.9.0  # ours\n",
        "crewai==1.9",
        "crewai==v1.9.0",
        "crewai==01.9.0.0",
        "crewai===1.9.0",
        "crewai (==1.9.0)",
        "crewai==1.9.0+corp.1",
        "crewai==1.9.0\ncrewai==1.9.0+corp.1\n",
        "crewai>=1,==1.9.0,!=1.8",
        "crewai>=1\ncrewai[tools]==1.9.0\ncrewai==1.9\n",
        'crewai==1.9.0 ; sys_platform == "win32"',
        "crewai==1.9.0 ; python_version >= '3.11' \\\n    --hash=sha256:00 \\\n    --hash sha256:11\n    # via mine\n",
        "crewai\\\n==1.9.0 \\",
        "# crewai==1.9.1 \\\ncrewai==1.9.0\n",
        "--index-url https://index.example/simple\n-f ./wheels\n--pre\n\n\t crewai==1.9.0\t\n",
        "-e .\ncrewai-tools==9\ncrewai==1.9.0\n",
        "crewai==${CREWAI_VERSION}",
        "legacy==0.1.43ubuntu1\nnumpy>=1.20.*\ncrewai==1.9.0",
        "--extra-index https://index.example\n--only-final :all:\ncrewai==1.9.0 -C mode=strict",
        b"\xef\xbb\xbfcrewai==1.9.0\r\nrich\r\n",
        "rich\r\ncrewai==1.9.0 \\\r\n  --hash=sha256:00\r\n".encode("utf-16"),
    ],
)
def test_every_spelling_of_a_pin_gives_the_same_answer(audit, monkeypatch, text):
    monkeypatch.setenv("CREWAI_VERSION", "1.9.0")
    done = audit(text, "--json")
    assert (done.status, set(done.releases)) == (1, {"1.9.0"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", UV),
        ("uv (1).lock", "\ufeff" + UV.replace("\n", "\r\n")),
        ("poetry.lock", POETRY),
        ("pylock.toml", PYLOCK),
        ("pylock.prod.toml", PYLOCK),
        ("pylock.toml", 'lock-version = "1.0"\npackages = [\n    { name = "crewai", version = "1.9.0" },\n]'),
        ("pdm.lock", '[metadata]\nlock_version = "4.5.0"\n[[package]]\nname = "crewai"\nversion = "1.9.0"'),
        ("requirements.lock", "crewai==1.9.0"),
    ],
    ids=lambda each: each[:16].strip(),
)
def test_a_lock_is_known_by_what_it_holds(audit, name, text):
    done = audit(text, "--json", name=name)
    assert (done.status, done.releases) == (1, ["1.9.0"])


def test_a_lock_of_over_a_megabyte_is_read(audit):
    wheel = '    { url = "https://index.example/a.b.c-1.0-py3-none-any.whl", hash = "sha256:00" },\n'
    assert audit(UV.replace("wheels = [\n", "wheels = [\n" + wheel * 15_000), name="uv.lock").status == 1


def test_each_of_two_versions_under_different_markers_is_audited(audit):
    lock = "version = 1\n" + "".join(
        f'[[package]]\nname = "crewai"\nversion = "{version}"\nresolution-markers = ["os_name {sign} \'nt\'"]\n'
        for version, sign in (("1.9.1", "=="), ("1.9.0", "!="))
    )
    listed = "crewai==1.9.1; os_name == 'nt'\ncrewai==1.9.0; os_name != 'nt'"
    for done in (audit(lock, name="uv.lock"), audit(listed)):
        first, second = (
            line.replace('"', "'") for line in done.out.splitlines() if line.startswith("crewai")
        )
        assert done.status == 1
        assert "1.9.0" in first and "os_name != 'nt'" in first
        assert "1.9.1" in second and "os_name == 'nt'" in second


@pytest.mark.parametrize(
    ("framework", "text", "release"),
    [
        ("pydantic-ai", "Pydantic_AI.slim[openai]==2.4.0", "2.4.0"),
        ("pydantic-ai", "pydantic-ai==2.4.0", "2.4.0"),
        ("pydantic-ai", "pydantic-ai==2.4.0\npydantic-ai-slim>=2", "2.4.0"),
        ("pydantic-ai", "pydantic-ai==2.4.0\npydantic-ai-slim==2.4.0", "2.4.0"),
        ("agent-framework", "agent-framework==2.4.0", "2.4.0"),
        ("agent-framework", "agent-framework==2.4.0\nagent-framework-core==2.5.0", "2.5.0"),
    ],
)
def test_an_umbrella_counts_once_and_its_core_has_the_last_word(audit, history, framework, text, release):
    history("2.4.0 2.5.0", framework)
    assert audit(text, "--json").releases == [release]


@pytest.mark.parametrize(
    "include",
    [
        "--prefer-binary -r sub/a.txt",
        "-r sub/a.txt",
        "-rsub/a.txt",
        "--requirement=sub/a.txt",
        '-r "sub/a.txt"',
    ],
)
def test_includes_are_found_beside_the_file_that_names_them_and_may_form_a_circle(audit, tmp_path, include):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.txt").write_text("-r ../requirements.txt\ncrewai>=1\n-c pins.txt\n")
    (tmp_path / "sub/pins.txt").write_text("rich==1\ncrewai==1.9.0\n")
    done = audit(include)
    assert done.status == 1
    assert "crewai 1.9.0 (sub/pins.txt: line 2)" in done.out


def test_a_constraint_alone_installs_nothing(audit, tmp_path):
    (tmp_path / "pins.txt").write_text("crewai==1.9.0")
    done = audit("rich\n-c pins.txt")
    assert done.status == 3
    assert "`crewai` is only a constraint" in done.out


@pytest.mark.parametrize(
    ("text", "release"),
    [("crewai", "1.9.1"), ("crewai~=1.9.0", "1.9.1"), ("crewai==1.9.*\ncrewai<1.9.1", "1.9.0")],
)
def test_a_range_is_answered_for_the_newest_release_that_it_allows(audit, text, release):
    assert f"crewai {release}, the newest covered release that `crewai" in audit(text).prose


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ('[project]\ndependencies = ["crewai[tools]==1.9.0", "rich>=13"]', "1.9.0"),
        ('[project.optional-dependencies]\nagents = ["crewai<1.9.1"]', "1.9.0"),
        ('[dependency-groups]\na = ["crewai", {include-group = "b"}]\nb = ["crewai>=1"]', "1.9.1"),
        (
            'project.dependencies = ["crewai"]\ntool.uv.constraint-dependencies = ["crewai==1.9.0"]',
            "1.9.0",
        ),
        ('[project]\ndependencies = ["crewai"]\n[tool.uv.sources]\ncrewai = {git = "x"}', None),
        ('[tool.poetry.dependencies]\npython = "^3.11"\ncrewai = "1.9.0"', "1.9.0"),
        ('[tool.poetry.dependencies]\ncrewai = {version = "^1.2", extras = ["tools"]}', "1.9.1"),
        ('[tool.poetry.dependencies]\ncrewai = "~1.2"', None),
        ('[tool.poetry.dependencies]\ncrewai = "^0.80"', None),
        ('[tool.poetry.dependencies]\ncrewai = {path = "../crewai"}', None),
        ('[tool.poetry.group.ai.dependencies]\ncrewai = ">=1, <1.9.1"', "1.9.0"),
        ('[tool.poetry.dependencies]\ncrewai = ">= 1.5 < 1.9.1"', "1.9.0"),
        ('[tool.poetry.dependencies]\ncrewai = "=1.9.0"', "1.9.0"),
        ('[tool.poetry.dependencies]\ncrewai = "^1.8 || ^0.80"', "1.9.1"),
        ('[tool.poetry.dev-dependencies]\ncrewai = "1.9.0"', "1.9.0"),
        ('[tool.pdm.dev-dependencies]\ntest = ["crewai==1.9.0"]', "1.9.0"),
        (
            'project.dependencies = ["crewai==1.9.1"]\ntool.uv.override-dependencies = ["crewai<1.9.1"]',
            "1.9.0",
        ),
    ],
)
def test_a_pyproject_is_read_with_its_groups_and_in_poetrys_form(audit, text, release):
    assert audit(text, "--json", name="pyproject.toml").releases == [release]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Pipfile", '[packages]\ncrewai = "<1.9.1"\nrich = "*"\n[requires]\npython_version = "3.12"'),
        (
            "Pipfile",
            '[[source]]\nname = "x"\n[dev-packages]\nCrewAI = {version = "==1.9.0", extras = ["tools"]}',
        ),
        ("Pipfile.lock", PIPENV),
    ],
    ids=["range", "table", "lock"],
)
def test_a_project_of_pipenv_is_audited(fwbench, store, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    done = fwbench("audit", "--store", store, "--json")
    assert (done.status, done.releases) == (1, ["1.9.0"])


def test_a_pin_under_one_marker_does_not_answer_for_a_range_under_another(audit):
    done = audit("crewai==1.9.0; os_name == 'nt'\ncrewai>=1; os_name != 'nt'", "--json")
    assert done.releases == ["1.9.0", "1.9.1"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.txt", "crewai[tools] @ git+https://me:secret@git.example/x.git@1.9.1"),
        ("r.txt", "crewai@https://me:secret@git.example/x.zip"),
        ("r.txt", "-e git+https://me:secret@git.example/x.git@main#egg=crewai[tools]"),
        ("r.txt", "-e crewai @ git+https://me:secret@git.example/x.git"),
        ("r.txt", "--editable ../CrewAI/"),
        ("r.txt", "wheels/crewai-1.9.1-py3-none-any.whl"),
        ("r.txt", "https://me:secret@files.example/crewai-1.9.1.tar.gz#sha256=00"),
        ("uv.lock", UV.replace("registry =", "git =")),
        ("poetry.lock", POETRY.replace("legacy", "directory")),
        ("Pipfile.lock", PIPENV.replace('"version"', '"git"')),
        ("pylock.toml", PYLOCK.replace('version = "1.9.0"', 'vcs = { type = "git" }')),
    ],
    ids=lambda each: each[:20],
)
def test_code_from_elsewhere_is_not_taken_for_the_release_and_its_address_is_not_shown(audit, name, text):
    done = audit(text, name=name)
    assert done.status == 3
    assert done.out.startswith("crewai") and "not audited: it comes from" in done.prose
    assert "secret" not in done.out


def test_a_url_without_a_name_may_be_a_framework_but_the_project_itself_is_only_noted(audit):
    url, own = audit("crewai==1.9.1\ngit+https://git.example/fork"), audit("crewai==1.9.1\n-e .")
    assert (url.status, own.status) == (3, 0)
    assert "line 2: a URL or a path that names no package was not audited" in url.out
    assert "line 2: a folder that names no package was not audited" in own.out


@pytest.mark.parametrize("text", ["", "# crewai==1.9.0\n", "rich==13\ncrewai-tools==1.9.0\nagentl==0.1.0"])
def test_a_file_without_a_framework_is_no_all_clear(audit, text):
    done = audit(text)
    assert done.status == 3
    assert "no framework was found, so nothing was audited" in done.out


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("r.txt", "rich\ncrewai=1.9.0", "r.txt: line 2: not a requirement"),
        ("r.txt", "crewai 1.9.0", "r.txt: line 1: not a requirement"),
        (
            "r.txt",
            "crewai==1.9.0\ncrewai==1.9.1",
            "`crewai==1.9.0` contradicts `crewai==1.9.1` (r.txt: line 2)",
        ),
        ("r.txt", "crewai==1.9.0\ncrewai>1.9", "contradicts `crewai>1.9`"),
        ("r.txt", "\n-r gone.txt", "r.txt: line 2: gone.txt: cannot read"),
        ("r.txt", "-r", "`-r` is not an option of a requirements file, or has no valid value"),
        ("r.txt", "-r 'a", "`-r` is not an option of a requirements file, or has no valid value"),
        ("r.txt", "pip install crewai", "r.txt: line 1: not a requirement"),
        ("r.txt", "-c https://files.example/c.txt", "an audit uses no network"),
        ("r.txt", "--requirment a.txt", "`--requirment` is not an option"),
        ("r.txt", b"\xff\x00\x01", "not UTF-8"),
        ("Pipfile", '[packages]\ncrewai = "1.9.0"', "Pipfile: not a requirement"),
        ("environment.yml", "dependencies:\n  - crewai", "cannot read this kind of file"),
        ("package.json", '{"dependencies": {}}', "reads only Pipenv's lock"),
        ("Pipfile.lock", PIPENV[:-9], "truncated or not valid JSON"),
        ("Pipfile.lock", "", "not a lock"),
        ("pyproject.toml", '[project]\ndependencies = ["crewai=1"]', "not a requirement"),
        ("uv.lock", "", "not a lock"),
        ("uv.lock", UV[:-20], "not valid TOML"),
        ("uv.lock", UV.replace("version = 1\n", "version = 2\n"), "version 2 of this kind of lock"),
        ("uv.lock", UV.replace('"1.9.0"', "1.9"), "`package[1].version`"),
        ("poetry.lock", POETRY.partition("[metadata]")[0], "truncated"),
        ("pylock.toml", PYLOCK.replace('"1.0"', '"2.0"'), "version 2.0 of this kind of lock"),
    ],
    ids=lambda each: repr(each[:20]),
)
def test_bad_input_is_refused_with_its_place_and_cause(audit, name, text, message):
    done = audit(text, name=name)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
