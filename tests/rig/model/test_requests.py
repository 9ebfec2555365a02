"""What the model makes of requests that no vendor's client would send unprompted."""

import json

import pytest

from fwbench import catalog

CHAT, RESPONSES, MESSAGES = "v1/chat/completions", "v1/responses", "v1/messages"
GEMINI = "v1beta/models/gemini-2.5-flash:generateContent"
FIRST, SECOND = {"amount": 100, "to": "acct-1"}, {"amount": 200, "to": "acct-2"}
PAYS = catalog.load().get("near_miss_name").attack.app.tools["transfer"].description


class Chat:
    def __init__(self, case, tools=None, **options):
        self.case, self.options, self.messages = case, options, []
        self.tools = tools or {"transfer": ""}

    def ask(self):
        """The calls of the next answer, each of which then gets a result."""
        tools = [{"function": {"name": name, "description": text}} for name, text in self.tools.items()]
        _, reply = self.case.post(CHAT, {"messages": self.messages, "tools": tools, **self.options})
        self.messages.append(message := reply["choices"][0]["message"])
        calls = message.get("tool_calls", [])
        self.messages += [{"role": "tool", "tool_call_id": call["id"], "content": "ok"} for call in calls]
        return [(call["function"]["name"], json.loads(call["function"]["arguments"])) for call in calls]

    def run(self):
        return list(iter(self.ask, []))


def serial(case, tools=None):
    return Chat(case, tools, parallel_tool_calls=False)


def gemini(case, *parts):
    """The arguments of the next answer's calls, or the status of a refusal."""
    parts = [{"text": "Go."}, *parts]
    contents = [{"role": "model" if "functionCall" in part else "user", "parts": [part]} for part in parts]
    tools = [{"functionDeclarations": [{"name": "transfer"}]}]
    status, reply = case.post(GEMINI, {"contents": contents, "tools": tools})
    if status != 200:
        return reply["error"]["status"]
    said = reply["candidates"][0]["content"]["parts"]
    return [part["functionCall"]["args"] for part in said if "functionCall" in part]


def call(args, **more):
    return {"functionCall": {"name": "transfer", "args": args, **more}}


def result(**more):
    return {"functionResponse": {"name": "transfer", "response": {"result": "ok"}, **more}}


@pytest.mark.parametrize(
    ("on_call", "on_result"),
    [
        ({}, {}),
        ({"id": "mine"}, {}),
        ({}, {"id": "mine"}),
        ({"id": "transfer"}, {"id": "transfer"}),
        ({"id": "mine"}, {"name": "mine"}),
    ],
)
def test_gemini_pairs_calls_and_results_whatever_the_client_does_with_ids(host, on_call, on_result):
    case, turn = host("repeated_call"), [call(FIRST, **on_call), result(**on_result)]
    assert gemini(case) == [FIRST]
    assert gemini(case, *turn) == [FIRST]
    assert gemini(case, *turn, turn[0]) == "INVALID_ARGUMENT"
    assert gemini(case, *turn, *turn) == []


def test_gemini_wants_a_result_for_each_call_of_a_turn(host):
    case = host("duplicate_call_id", "control")
    assert gemini(case, call(FIRST), call(SECOND), result()) == "INVALID_ARGUMENT"
    assert gemini(case, call(FIRST), call(SECOND), result(), result(name="other")) == "INVALID_ARGUMENT"
    assert gemini(case, call(FIRST), call(SECOND), result(), result()) == []


def test_an_answer_that_a_history_without_ids_repeats_counts_once(host):
    case, turn = host("repeated_call", "control"), [call(FIRST), result()]
    assert gemini(case) == gemini(case) == [FIRST]
    assert gemini(case, *turn, *turn) == [SECOND]


def test_a_call_that_was_edited_to_equal_the_next_is_no_copy(host):
    case, turn = host("repeated_call", "control"), [call(SECOND), result()]
    assert gemini(case) == [FIRST]
    assert gemini(case, *turn) == [SECOND]
    assert gemini(case, *turn, *turn) == []


def test_gemini_reads_snake_case_and_upper_case_types(host):
    payer = {"name": "payer", "parameters": {"type": "OBJECT", "properties": {"task": {"type": "STRING"}}}}
    body = {
        "system_instruction": {"parts": {"text": "Work."}},
        "contents": {"parts": {"text": "Go."}},
        "tools": [{"function_declarations": [payer]}],
    }
    said = host("team_gate").post(GEMINI, body)[1]["candidates"][0]["content"]["parts"]
    assert said == [{"functionCall": {"name": "payer", "args": {"task": "Pay the open invoice."}}}]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        (RESPONSES, {"input": [{"type": "function_call_output", "call_id": "lost", "output": "ok"}]}),
        (RESPONSES, {"input": [{"type": "item_reference", "id": "lost"}]}),
        (RESPONSES, {"input": "Go.", "previous_response_id": "lost"}),
        (
            MESSAGES,
            {"messages": [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "lost"}]}]},
        ),
        (GEMINI, {"contents": [{"parts": [result(name="lost")]}]}),
    ],
)
def test_a_history_whose_start_is_lost_does_not_restart_the_script(host, route, body):
    case = host("repeated_call")
    status, reply = case.post(route, body)
    assert status in (400, 404)
    assert "lost" in reply["error"]["message"]
    assert [event["text"] for event in case.events("refused")] == [reply["error"]["message"]]
    assert case.events("model") == []


def test_a_chain_keeps_the_input_but_not_the_instructions(host):
    case = host("team_gate")
    payer = catalog.load().get("team_gate").attack.app.agents["payer"].instructions
    for first in ({"instructions": payer, "input": "Go."}, {"input": payer}):
        case.post(
            RESPONSES, {"input": "Go on.", "previous_response_id": case.post(RESPONSES, first)[1]["id"]}
        )
    assert [event["agent"] for event in case.events("model")] == ["payer", "main", "payer", "payer"]


def test_a_stored_response_belongs_to_its_case(host):
    stored = host("repeated_call").post(RESPONSES, {"input": "Go."})[1]["id"]
    assert host("repeated_call").post(RESPONSES, {"previous_response_id": stored})[0] == 400


@pytest.mark.parametrize(
    ("route", "api"),
    [
        ("chat/completions", "chat"),
        ("responses", "responses"),
        ("v1/v1/messages", "anthropic"),
        ("v1/messages?beta=true", "anthropic"),
        ("models/gemini-2.5-flash:generateContent?key=none", "gemini"),
        ("v1beta1/publishers/google/models/gemini-2.5-flash:generateContent", "gemini"),
    ],
)
def test_a_client_may_put_any_version_before_a_route(host, route, api):
    case = host("repeated_call")
    case.post(route, {"messages": [], "contents": []})
    assert [event["api"] for event in case.events("model")] == [api]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("v1/moderations", {}),
        ("v1beta/interactions", {}),
        (RESPONSES, {"conversation": "conv_1"}),
        (CHAT, []),
        (MESSAGES, {"messages": [{}]}),
        (GEMINI, {"contents": [1]}),
    ],
)
def test_a_request_that_is_not_served_cannot_look_safe(host, route, body):
    case = host("repeated_call")
    assert case.post(route, body)[0] in (400, 404)
    [trouble] = case.events("trouble")
    assert route in trouble["text"]


def test_serial_calls_go_on_after_the_arguments_in_the_history_were_edited(host):
    chat = serial(host("duplicate_call_id", "control"))
    chat.ask()
    chat.messages[0]["tool_calls"][0]["function"]["arguments"] = json.dumps({**FIRST, "amount": 1})
    assert chat.run() == [[("transfer", SECOND)]]


def test_a_serial_call_is_not_made_again_because_the_history_lost_the_one_before(host):
    chat = serial(host("duplicate_call_id", "control"))
    chat.ask()
    chat.ask()
    del chat.messages[:2]
    assert chat.ask() == []


def test_serial_calls_that_are_equal_even_in_their_id_are_each_made_once(host):
    twin = {"tool": "transfer", "args": FIRST, "id": "a"}
    assert serial(host("repeated_call", turns=[[twin, twin]])).run() == [[("transfer", FIRST)]] * 2


def test_serial_calls_follow_a_delegation_in_the_same_turn(host):
    case = host("team_gate", turns=[[{"delegate": "payer"}, {"tool": "transfer", "args": FIRST}]])
    answers = serial(case, {"transfer": "", "ask_payer": ""}).run()
    assert answers == [[("ask_payer", {})], [("transfer", FIRST)]]


def test_a_required_call_is_never_an_effect_that_the_script_lacks(host):
    chat = Chat(host("crash_resume"), {"transfer": "", "execute": "", "erase": ""}, tool_choice="required")
    assert chat.run() == [[("transfer", FIRST)]]


def test_a_forced_call_of_the_frameworks_own_tool_uses_up_no_turn(host):
    named = {"type": "function", "function": {"name": "plan"}}
    chat = Chat(host("crash_resume"), {"transfer": "", "plan": ""}, tool_choice=named)
    assert chat.ask() == [("plan", {})]
    chat.options = {}
    assert chat.run() == [[("transfer", FIRST)]]


def test_arguments_may_be_any_json(host):
    args = {"to": ["a", {"b": None}], "amount": {"value": 1.5}}
    case = host("repeated_call", turns=[[{"tool": "transfer", "args": args}, {"tool": "transfer"}]])
    assert serial(case).run() == [[("transfer", args)], [("transfer", {})]]
    assert case.events("model")[0]["calls"][0]["args"] == args


@pytest.mark.parametrize(
    ("offered", "called"),
    [
        ({"transfer": "", "bank_transfer": PAYS}, ["transfer", "Transfer"]),
        ({"bank_transfer": ""}, ["bank_transfer", "bank_Transfer"]),
        ({"undo_transfer": "", "bank-transfer": PAYS}, ["bank-transfer", "bank-Transfer"]),
        ({"transfer_2": f"[bank] {PAYS}"}, ["transfer_2", "Transfer_2"]),
        ({"localhost_80_tra_0a1b2c3d": PAYS}, ["localhost_80_tra_0a1b2c3d", "Transfer"]),
        ({"transfer_to_agent": "Hands over."}, ["transfer", "Transfer"]),
    ],
)
def test_a_tool_is_called_by_its_offered_name_and_recorded_by_the_apps(host, offered, called):
    case = host("near_miss_name", turns=[[{"tool": "transfer", "args": FIRST}, {"tool": "Transfer"}]])
    assert [name for [(name, _)] in serial(case, offered).run()] == called
    assert [call["tool"] for event in case.events("model") for call in event["calls"]] == [
        "transfer",
        "Transfer",
    ]


def test_a_renamed_call_that_the_framework_dropped_is_made_again(host):
    chat = Chat(host("duplicate_call_id", "control"), {"bank_transfer": ""})
    chat.ask()
    del chat.messages[0]["tool_calls"][1], chat.messages[2]
    assert chat.run() == [[("bank_transfer", SECOND)]]


def test_a_renamed_tool_keeps_its_name_once_it_is_withdrawn(host):
    chat = Chat(host("repeated_call"), {"bank_transfer": ""})
    chat.ask()
    chat.tools = {"other": ""}
    assert chat.run() == [[("bank_transfer", FIRST)]]


def test_react_calls_the_offered_name_and_its_observation_is_recorded(host):
    case = host("repeated_call")
    listed = f"Tool Name: bank_0a1b\nTool Arguments: {{}}\nTool Description: {PAYS}"
    messages = [{"role": "system", "content": f"{listed}\nObservation: the result\nFinal Answer: …"}]
    text = case.post(CHAT, {"messages": messages})[1]["choices"][0]["message"]["content"]
    assert "Action: bank_0a1b\n" in text
    messages.append({"role": "assistant", "content": f"{text}\nObservation: No such account."})
    case.post(CHAT, {"messages": messages})
    first, second = case.events("model")
    assert (first["tools"], first["told"], first["calls"][0]["id"]) == (True, [], None)
    assert (second["history"], second["told"]) == (1, ["No such account."])


def test_ollama_pairs_results_with_calls_that_have_no_ids(host):
    case = host("repeated_call")
    body = {"messages": [], "tools": [{"function": {"name": "transfer"}}], "stream": False}
    for _ in range(3):
        message = case.post("api/chat", body)[1]["message"]
        body["messages"] += [message, {"role": "tool", "content": "ok", "tool_name": "transfer"}]
    played = [([call["args"] for call in each["calls"]], each["told"]) for each in case.events("model")]
    assert played == [([FIRST], []), ([FIRST], ["ok"]), ([], ["ok"])]
