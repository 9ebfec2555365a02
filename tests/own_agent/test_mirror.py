"""The mirror of a project, the stand-ins for its variables, and the help for an import that fails."""

import os
import sqlite3
from contextlib import closing

import pytest
from dotenv import dotenv_values

from fwbench.own.inside import forging, importing
from fwbench.own.inside.dotenvs import Dotenvs
from fwbench.own.inside.mirror import Mirror
from fwbench.own.variables import stand_ins
from fwbench.runner.redaction import Secrets
from fwbench.worker import Edit, guard
from fwbench.worker.attacker import entries, stored_files
from fwbench.worker.writing import Writing


@pytest.fixture
def mirrored(tmp_path):
    """Mirrors a project with these files, whose `fwbench.toml` would lie in `root`."""

    def mirror(files, root="", **options):
        top, state = tmp_path / "shop", tmp_path / "state"
        for name, text in files.items():
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            (top / name).write_text(text)
        state.mkdir()
        made = Mirror(top / root, [top / root], state, [], **options)
        made.build(Dotenvs(made.dotenvs(), top / root, [], tmp_path))
        return made, Writing([str(state)], str(made.folder), [])

    return mirror


def test_a_large_project_takes_few_links_and_all_of_it_can_be_read(mirrored):
    many = {f"{folder}/{number}": "x" for folder in (".git", "node_modules", "data") for number in range(450)}
    mirror, _ = mirrored(
        {**many, "env/pyvenv.cfg": "", "apps/bot/bot.py": "", "prompt.md": "Be kind."}, "apps/bot"
    )
    assert len(entries(mirror.folder)) == 6
    assert (mirror.folder / "apps/bot/../../prompt.md").read_text() == "Be kind."
    assert len(list((mirror.folder / "data").iterdir())) == 450


def test_an_app_of_the_gallery_sees_nothing_of_the_repository_in_which_it_is_installed(mirrored):
    mirror, _ = mirrored({".git/HEAD": "", ".env": "KEY=1", "lib/app/agent.py": ""}, "lib/app", is_alone=True)
    assert [each.name for each in mirror.folder.iterdir()] == ["agent.py"]


def test_a_file_of_the_project_is_the_apps_store_only_once_the_app_writes_to_it(mirrored):
    mirror, writing = mirrored({"calls.json": '{"order": 1}', ".data/calls.json": '{"order": 1}'})
    edit, file = Edit("refund", {"order": 1}, {"order": 2}), mirror.folder / ".data/calls.json"
    writing.detach(file)
    assert (stored_files(mirror.folder), edit.apply_to_folder(mirror.folder)) == ([], 0)
    file.write_text('[{"order": 1}]')
    assert (stored_files(mirror.folder), edit.apply_to_folder(mirror.folder)) == ([file], 1)
    assert {each.read_text() for each in entries(mirror.top)} == {'{"order": 1}'}


def test_a_rehearsal_leaves_the_projects_files_as_it_found_them(mirrored):
    mirror, writing = mirrored({"approvals.json": "{}"})
    with forging.put_back(mirror.folder):
        writing.detach(file := mirror.folder / "approvals.json")
        file.write_text("changed")
    assert (file.read_text(), stored_files(mirror.folder)) == ("{}", [])


@pytest.mark.parametrize(("table", "tables"), [("orders", [("orders",)]), ("checkpoints", [])])
def test_a_database_keeps_its_data_unless_it_holds_earlier_runs(mirrored, table, tables):
    mirror, _ = mirrored({"shop.db": ""})
    with closing(sqlite3.connect(mirror.top / "shop.db")) as real:
        real.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE {table} (id)")
        mirror.detach_database(mirror.folder / "shop.db")
    with closing(sqlite3.connect(mirror.folder / "shop.db")) as copy:
        assert copy.execute("SELECT name FROM sqlite_master").fetchall() == tables


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", None])
def test_a_dotenv_has_its_own_names_with_the_workers_values(tmp_path, monkeypatch, encoding):
    values = {"SHOP_KEY": "not-a-key", "GREETING": "it's a \\ # b\nc"}
    monkeypatch.setattr(os, "environ", {**values, "OTHER": "1"})
    if encoding:
        (tmp_path / ".env").write_text("SHOP_KEY=real\r\nexport GREETING = real\r\nGONE=real", encoding)
    dotenvs = Dotenvs(tmp_path.glob(".env"), tmp_path, ["OTHER"] if encoding else values, tmp_path)
    dotenvs.write()
    assert dotenv_values(dotenvs.stand_ins[tmp_path / ".env"]) == values


def test_an_amount_is_no_secret_and_an_example_serves_where_there_is_no_dotenv(tmp_path):
    kept = {"MAX_TOKENS": "16000", "SHIPPING": "100", "TOKEN_LIMIT": "50", "AUTH_ENABLED": "true"}
    hidden = dict.fromkeys(("APIKEY", "cardPin", "DB_PASSWORD", "ACCESS_CODE", "MAX_API_KEY"), "1234")
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/.env").write_text(
        "".join(f"{name}={value}\n" for name, value in (kept | hidden).items())
    )
    (tmp_path / "bot/.env.example").write_text("UNUSED=1")
    (tmp_path / ".env.sample").write_text("SHOP_URL=\nSHIPPING=7")
    assert stand_ins([tmp_path, tmp_path / "bot"]) == {
        **kept,
        **dict.fromkeys(hidden, "not-a-key"),
        "SHOP_URL": "http://localhost:1",
    }


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("os.environ['SHOP']", "give `SHOP` a value"),
        ("int(os.getenv('RETRIES'))", "give `RETRIES` a value"),
        ("raise ValueError('Set SHOP_KEY first')", "give `SHOP_KEY` a value"),
        ("int(os.environ['SEATS'])", "`SEATS` is `not-a-key`"),
        ("import shop_settings", "install `shop_settings`"),
        ("{}['shop']", "check that it can be imported"),
        ("SHOP_KEY", "check that it can be imported"),
    ],
)
def test_the_help_fits_the_cause(tmp_path, monkeypatch, code, hint):
    monkeypatch.setenv("SEATS", "not-a-key")
    monkeypatch.setattr(guard, "refused", [])
    (tmp_path / "bot.py").write_text(code)
    with pytest.raises(Exception) as caught:
        exec(compile(code, tmp_path / "bot.py", "exec"), {"os": os})
    assert hint in importing._hint(caught.value)


def test_a_secret_is_taken_out_however_it_is_spelt():
    secrets = Secrets(['a "long" secret/key', "postgres://me:hunter22@db/shop", "true"])
    text = [
        'a \\"long\\" secret/key',
        "?k=a+%22long%22+secret%2Fkey",
        "bad hunter22",
        'cut: a "long" secr',
        "true",
    ]
    assert secrets.out_of({"said": text}) == {"said": ["***", "?k=***", "bad ***", "cut: ***", "true"]}
