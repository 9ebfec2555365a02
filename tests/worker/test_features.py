import sys

import pytest

from fwbench.worker.features import compose

MODULES = {
    "reference": "class It(Adapter):\n    def hooks(self): return []\n    def driver(self): pass",
    "watch": "class It(Reference):\n    mechanism = 'Sees.'\n    def hooks(self): return ['watch', *super().hooks()]",
    "guard": "class It(Reference):\n    mechanism = 'Guards.'\n    def hooks(self): return ['guard', *super().hooks()]",
    "stream": "class It(Reference):\n    def driver(self): return 'stream'",
    "engine": "class It(Reference):\n    def driver(self): return 'engine'",
    "slow_engine": "from parts.engine import It as Engine\nclass It(Engine):\n    def driver(self): return 'slow'",
}


@pytest.fixture(autouse=True)
def parts(tmp_path, monkeypatch):
    (tmp_path / "parts").mkdir()
    for name, text in MODULES.items():
        base = (
            "fwbench.worker import Adapter"
            if name == "reference"
            else "parts.reference import It as Reference"
        )
        (tmp_path / "parts" / f"{name}.py").write_text(f"from {base}\n{text}\nADAPTER = It\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "parts"]:
        del sys.modules[name]


def test_features_that_share_a_method_wrap_each_other_in_order():
    both = compose("parts", ["watch", "guard"])
    assert both(*[None] * 5).hooks() == ["watch", "guard"]
    assert (list(both.features), both.mechanism) == (["watch", "guard"], "`watch`: Sees. `guard`: Guards.")


def test_a_feature_cannot_silently_switch_another_off():
    with pytest.raises(TypeError, match="`engine` and `stream` both fill `driver`"):
        compose("parts", ["engine", "stream"])


def test_a_feature_may_build_on_another_and_both_must_be_proved():
    both = compose("parts", ["engine", "slow-engine"])
    assert (both(*[None] * 5).driver(), list(both.features)) == ("slow", ["engine", "slow-engine"])


def test_reference_is_the_empty_set():
    assert compose("parts", ["reference"]).features == {}
