import codecs
import re

import pytest
from packaging.requirements import Requirement

from fwbench.envs import load_matrix
from fwbench.envs.locks import read_lock
from fwbench.envs.selection import pinned_environments
from fwbench.errors import UserError


def test_every_pin_has_a_current_lock_of_exact_versions_and_no_lock_is_left_over():
    specs = [spec for spec in pinned_environments(load_matrix()) if spec.framework != "agentl"]
    for spec in specs:
        locked = [Requirement(line) for line in read_lock(spec).splitlines()]
        assert all(re.fullmatch(r"==[^,*]+", str(each.specifier)) for each in locked), spec.id
        assert f"{spec.distribution}=={spec.version}" in map(str, locked)
    assert set(specs[0].lock.parent.glob("*.txt")) == {spec.lock for spec in specs}


def test_a_byte_order_mark_and_crlf_change_nothing(matrix_file):
    clean = load_matrix()
    matrix_file.write_bytes(codecs.BOM_UTF8 + matrix_file.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert load_matrix() == clean
    assert clean.frameworks["toy"].title == "Jouet à ressort"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tags =", "tag =", "unknown key `frameworks.toy.pins[0].tag`"),
        ('"1.0"', '"one"', "`frameworks.toy.pins[0].version`: `one` is not a version"),
        ('"1.0"', "1.0", "`frameworks.toy.pins[0].version`: input should be a valid string"),
        ('version = "1.0"', "", "missing key `frameworks.toy.pins[0].version`"),
        ("separate.durable", "separate.durabel", "`durabel` is not in `configs`; did you mean `durable`?"),
        ('"friend"', '"--index-url x"', "is not a requirement"),
        ('"friend"', '"friend @ file:///friend.whl"', "not a URL"),
        ("tags =", '[[frameworks.toy.pins]]\nversion = "1.0.0"\ntags =', "pinned twice"),
        ("format = 1", "format = 3", "format 3 is newer"),
        ("format = 1", "format = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_with_its_file(matrix_file, old, new, message):
    matrix_file.write_text(matrix_file.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(UserError, match=re.escape(message)) as caught:
        load_matrix()
    assert caught.value.message.startswith(str(matrix_file))
