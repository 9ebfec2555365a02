"""The malformed histories that each vendor refuses, and those that it takes, through its own client."""

from contextlib import ExitStack

import pytest

from tests.rig.model.clients import FIRST, Anthropic, Bedrock, Chained, Chat, Gemini, Responses

APIS = [Chat, Responses, Anthropic, Gemini, Bedrock]


@pytest.fixture
def connect(host):
    with ExitStack() as stack:

        def connect(kind, scenario="repeated_call"):
            case = host(scenario)
            return kind(stack, case.url, stream=False), case

        yield connect


def refusal(client, case):
    """What the ledger says of the next request, or None if the model answered it."""
    try:
        client.ask()
    except client.refusal as error:
        [event] = case.events("refused")
        assert event["text"] in str(error)
        return event["text"]
    assert case.events("refused") == []
    return None


@pytest.mark.parametrize("kind", APIS)
@pytest.mark.parametrize(
    ("order", "problem", "refusing"),
    [
        ("user call result user", None, []),
        ("user call user", "has no result", [Chat, Responses, Anthropic, Bedrock]),
        ("user call", "has no result", APIS),
        ("user result", "no such call", APIS),
        ("user result call", "directly follow|no result", [Chat, Anthropic, Gemini, Bedrock]),
        ("user call user result", "directly follow", [Chat, Anthropic, Gemini, Bedrock]),
        ("user call result result", "two results", [Chat, Anthropic, Gemini, Bedrock]),
        ("user call result user result", "directly follow", [Chat, Anthropic, Gemini, Bedrock]),
        ("call result", "begins with a call", [Gemini, Bedrock]),
    ],
)
def test_each_api_refuses_the_orders_that_its_vendor_does(connect, kind, order, problem, refusing):
    client, case = connect(kind)
    client.ask()
    client.reply("ok")
    parts = dict(zip(["user", "call", "result"], client.history, strict=True))
    client.history = [parts[name] for name in order.split()]
    text = refusal(client, case)
    if kind in refusing:
        assert any(words in text for words in problem.split("|"))
    else:
        assert text is None


def test_chat_completions_refuses_a_call_that_has_lost_its_id(connect):
    client, case = connect(Chat)
    client.ask()
    client.reply("ok")
    _, call, result = client.history
    call["tool_calls"][0]["id"] = result["tool_call_id"] = None
    assert "has no id" in refusal(client, case)


@pytest.mark.parametrize("kind", APIS)
@pytest.mark.parametrize(
    ("scenario", "answers", "refusing"),
    [("duplicate_call_id", 1, [Chat, Anthropic, Bedrock]), ("reused_call_id", 2, [Anthropic, Bedrock])],
)
def test_an_id_that_the_model_sent_twice_is_no_excuse(connect, kind, scenario, answers, refusing):
    client, case = connect(kind, scenario)
    for _ in range(answers):
        client.ask()
        client.reply("ok")
    assert bool(refusal(client, case)) == (kind in refusing)


def test_a_chained_request_may_not_repeat_an_item_of_the_chain(connect):
    client, case = connect(Chained)
    client.ask()
    client.history.append(client.calls[0].to_dict())
    client.reply("ok")
    assert "a `function_call` item twice" in refusal(client, case)


@pytest.mark.parametrize(
    ("kind", "key", "before", "refused"),
    [
        (Anthropic, "content", True, True),
        (Anthropic, "content", False, False),
        (Gemini, "parts", True, False),
    ],
)
def test_text_in_the_message_of_a_result(connect, kind, key, before, refused):
    client, case = connect(kind)
    assert client.ask() == [FIRST]
    client.reply("ok")
    text = {"type": "text", "text": "Go on."} if kind is Anthropic else {"text": "Go on."}
    client.history[-1][key].insert(0 if before else 1, text)
    assert bool(refusal(client, case)) == refused


def test_bedrock_wants_the_tools_of_a_history_with_calls(connect):
    client, case = connect(Bedrock)
    client.ask()
    client.reply("ok")
    client.tools = {}
    assert "no `toolConfig`" in refusal(client, case)


@pytest.mark.parametrize("content", [[], [{"text": ""}]])
def test_bedrock_refuses_an_empty_message(connect, content):
    client, case = connect(Bedrock)
    client.history.append({"role": "assistant", "content": content})
    client.say("Go on.")
    assert "no content, or with an empty text" in refusal(client, case)
