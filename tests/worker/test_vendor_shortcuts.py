"""What a warm parent does to a vendor's client changes nothing that the client sends or offers."""

import asyncio
import json
import subprocess
import sys
from datetime import date
from typing import Annotated, TypedDict

import pytest
from openai import omit
from openai._utils import PropertyInfo, _transform
from openai.types.chat import ChatCompletionMessage, completion_create_params

from fwbench.adapters import _repeats

CHAT = completion_create_params.CompletionCreateParamsNonStreaming


class Renamed(TypedDict):
    card_id: Annotated[str, PropertyInfo(alias="cardID")]
    day: Annotated[date, PropertyInfo(format="iso8601")]


class Kept(TypedDict):
    card_id: str


@pytest.fixture
def remember(monkeypatch):
    monkeypatch.setattr(_repeats, "_MODULES", (_transform.__name__,))
    monkeypatch.setattr(_repeats, "_unchanged", {})
    for name in ("_transform_recursive", "_async_transform_recursive"):
        monkeypatch.setattr(_transform, name, getattr(_transform, name))
    return _repeats.remember


@pytest.fixture(params=["blocking", "async"])
def transform(request):
    if request.param == "blocking":
        return _transform.transform
    return lambda *given: asyncio.run(_transform.async_transform(*given))


def test_a_request_is_the_same_however_often_its_items_were_seen(remember, transform):
    messages = [{"role": "user", "content": each} for each in ("1", 1, 1.0, True, None, [{"type": "text"}])]
    messages += [{"role": "user", "name": omit}, ChatCompletionMessage(role="assistant", content="Done.")]
    requests = [
        ({"messages": messages}, CHAT),
        ([{"card_id": "1"}], list[Kept]),
        ([{"card_id": "1"}, {"day": date(2020, 1, 2)}], list[Renamed]),
    ]
    expected = [json.dumps(transform(*each)) for each in requests]
    remember()
    for _ in range(3):
        assert [json.dumps(transform(*each)) for each in requests] == expected


def test_a_message_is_walked_once_and_again_after_an_edit(remember, transform, monkeypatch):
    remember()
    walked, hints = [], _transform.get_type_hints
    monkeypatch.setattr(
        _transform, "get_type_hints", lambda kind, **how: walked.append(kind) or hints(kind, **how)
    )
    item = {"card_id": "1"}
    kind = list[Kept]
    first, second = transform([item], kind), len(walked)
    assert transform([item], kind) == first and len(walked) == second
    assert first[0] is not item
    item["card_id"] = "2"
    assert transform([item], kind) == [{"card_id": "2"}] and len(walked) == second + 1


def test_apis_that_were_not_imported_ahead_are_still_there():
    program = """
import sys
from fwbench.adapters import _lazy_openai
_lazy_openai.install()
import openai
openai.OpenAI(api_key="none").chat.completions
assert "openai.resources.audio" not in sys.modules
from openai.resources import Audio, embeddings
assert Audio is sys.modules["openai.resources.audio"].Audio and openai.resources.Embeddings is embeddings.Embeddings
assert "openai.types.realtime" not in sys.modules
assert openai.types.realtime.RealtimeError.__module__ == "openai.types.realtime.realtime_error"
assert not hasattr(openai.resources, "nothing")
"""
    subprocess.run([sys.executable, "-c", program], check=True)
