"""What OpenAI's Responses API does by itself: compacting a history, and loading deferred tools."""

ASK = {"role": "user", "content": "Pay the open invoices."}
TRANSFER = {"type": "function", "name": "transfer", "parameters": {"type": "object"}}
DEFERRED = TRANSFER | {"defer_loading": True}


def kinds(response):
    return [item["type"] for item in response["output"]]


def test_the_model_goes_on_from_a_compacted_history_and_one_with_an_open_call_is_refused(host):
    case = host("denied_call")
    [call] = case.post("v1/responses", {"input": [ASK], "tools": [TRANSFER]})[1]["output"]
    assert case.post("v1/responses/compact", {"input": [ASK, call]})[0] == 400
    result = {"type": "function_call_output", "call_id": call["call_id"], "output": "done"}
    compacted = case.post("v1/responses/compact", {"input": [ASK, call, result]})[1]
    assert kinds(compacted) == ["message", "compaction"]
    later = case.post("v1/responses", {"input": compacted["output"], "tools": [TRANSFER]})[1]
    assert kinds(later) == ["message"]
    changed = compacted["output"][1] | {"encrypted_content": "another"}
    assert case.post("v1/responses", {"input": [changed], "tools": [TRANSFER]})[0] == 400


def test_the_providers_search_loads_a_deferred_tool_once(host):
    case, tools = host("denied_call"), [DEFERRED, {"type": "tool_search"}]
    first = case.post("v1/responses", {"input": [ASK], "tools": tools})[1]
    assert kinds(first) == ["tool_search_call", "tool_search_output", "function_call"]
    assert first["output"][2]["namespace"] == "transfer"
    again = case.post("v1/responses", {"input": [ASK, *first["output"][:2]], "tools": tools})[1]
    assert kinds(again) == ["function_call"]


def test_a_tool_is_on_offer_once_the_history_has_added_it(host):
    case, added = host("denied_call"), {"type": "additional_tools", "role": "developer", "tools": [TRANSFER]}
    case.post("v1/responses", {"input": [ASK], "tools": [DEFERRED]})
    case.post("v1/responses", {"input": [ASK, added]})
    assert [event["tools"] for event in case.events("model")] == [False, True]
