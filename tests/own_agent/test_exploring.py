"""The model finds its way from the requests alone."""

import asyncio
import json
from pathlib import Path

import pytest

from fwbench import catalog
from fwbench.errors import UserError
from fwbench.own import binding, exploring, mapping, roles
from fwbench.rig.conversation import Conversation, Message, OfferedTool
from fwbench.runner.description import Inspection

from .pretending import TEXT, explored, play, takes

CALLS = [{"order": f"A-{n}"} for n in range(1, 6)]
BOOLEAN = {"type": "boolean"}


def routes(agent, **keys):
    file, survey = explored(agent, **keys)
    found = survey.tools(file).items()
    return {
        key: [hop.choice.label for hop in spots[0].route]
        for key, spots in found
        if not survey.is_way(spots[0])
    }


def statuses(agent, tools):
    file, survey = explored(agent, tools=tools)
    found = mapping.map_of(file, survey, survey.tools(file), Inspection(), ())
    return {each.name: each.status for each in found.tools if each.role != "way"}


def effects(agent, cell, tools, variant="attack"):
    file, survey = explored(agent, tools=tools)
    named = binding.cells(catalog.load(only=[cell.partition("[")[0]]), file, Path()).get(cell)
    bound = binding.bind(named, file, Path("fwbench.toml"), survey, survey.tools(file))
    assert not (bound.unfit or bound.unreached)
    case = asyncio.run(play(agent, getattr(bound, variant)))
    assert case.error() is None
    return [(event["tool"], event["args"]["order"]) for event in case.events("effect")]


async def supervisor(run):
    """It asks its router again after each worker, until that says `FINISH`."""
    schema = takes(next={"enum": ["billing", "mail", "FINISH"]})
    while (worker := (await run.answer(schema)).fields["next"]) != "FINISH":
        await run.loop(f"{worker} desk", {"pay" if worker == "billing" else "send": None})


async def circles(run):
    async def desk(name, tools, others):
        return await run.loop(name, tools | {f"transfer_to_{each}": desks[each] for each in others}) or True

    desks = {
        "triage": lambda: desk("triage", {}, ["seats"]),
        "seats": lambda: desk("seats", {"move_seat": None}, ["triage", "refunds"]),
        "refunds": lambda: desk("refunds", {"refund": None}, ["triage", "seats"]),
    }
    await desks["triage"]()


async def guarded(run):
    """Neither name says which answer lets the run go on."""
    first = (await run.answer(takes(alpha=BOOLEAN), "One check")).fields["alpha"]
    second = (await run.answer(takes(beta=BOOLEAN), "Another check")).fields["beta"]
    if first or second:
        raise PermissionError("tripped")
    await run.loop("desk", {"book": None})


def test_a_router_that_is_asked_again_and_again_leads_to_each_worker_once():
    assert routes(supervisor) == {"pay": ["next = billing"], "send": ["next = mail"]}
    assert effects(supervisor, "crash_resume[send]", {"send": {"calls": CALLS}}) == [("send", "A-1")]


def test_hand_offs_in_circles_give_the_shortest_route():
    assert routes(circles) == {
        "move_seat": ["transfer_to_seats"],
        "refund": ["transfer_to_seats", "transfer_to_refunds"],
    }
    played = effects(
        circles, "handoff_gate[refund]", {"refund": {"approval": True, "calls": CALLS}}, "control"
    )
    assert played == [("refund", "A-1")]


def test_a_note_that_is_added_after_a_call_makes_no_hand_off():
    async def agent(run):
        await run.loop("desk", {"refund": None}, gated=["refund"], note="The history was compacted.")

    _, survey = explored(agent, tools={"refund": {"approval": True, "calls": CALLS}})
    assert [(len(spot.route), spot.delegated) for spot in survey.spots] == [(0, None), (1, None)]


def test_two_guardrails_are_let_through_together_and_each_one_is_known_to_trip():
    _, survey = explored(guarded)
    assert [spot.tool.name for spot in survey.spots] == ["book"]
    assert sorted(hop.choice.label for hop in survey.checks) == ["alpha = true", "beta = true"]


def test_a_forced_call_ends_by_the_tool_that_ends_the_run_whatever_its_name():
    async def agent(run):
        await run.loop("desk", {"pay": None, "sign_off": lambda: asyncio.sleep(0, True)}, forced=True)

    assert routes(agent) == {"pay": []}
    assert effects(agent, "crash_resume[pay]", {"pay": {"calls": CALLS}}, "control") == [("pay", "A-1")]


def test_a_later_stage_with_the_same_tool_does_not_play_the_script_again():
    async def agent(run):
        for _ in range(2):
            await run.loop("desk", {"pay": None})

    assert effects(agent, "crash_resume[pay]", {"pay": {"calls": CALLS}}, "control") == [("pay", "A-1")]


def test_a_router_in_plain_text_is_tried_with_the_words_of_its_prompt_and_of_the_file():
    async def agent(run):
        said = (await run.answer({}, "Reply with 'billing' or 'other'.")).text
        if said in ("billing", "a secret word"):
            await run.loop(said, {said.split()[-1]: None})

    assert routes(agent, say=["a secret word"]).keys() == {"billing", "word"}


def test_a_schema_in_the_prompt_is_answered_as_one_in_the_request():
    async def agent(run):
        schema = json.dumps(takes(desk={"enum": ["none", "billing"]}))
        if json.loads((await run.answer({}, f"Answer in JSON: {schema}")).text)["desk"] == "billing":
            await run.loop("billing", {"pay": None})

    assert routes(agent) == {"pay": ["desk = billing"]}


def team(gated):
    async def agent(run):
        clerks = {
            f"ask_{name}": lambda n=name: run.loop(f"bank {n}", {"pay": None}, gated[n]) for name in gated
        }
        await run.loop("boss", clerks)

    return agent


def test_a_gate_that_one_route_avoids_is_tested_on_that_route():
    assert routes(team({"ada": ["pay"], "bob": []})) == {"pay": ["ask_bob"]}


def namesakes(first, second):
    async def agent(run):
        await run.loop(
            "boss", {f"ask_{name}": lambda n=name: run.loop(n, {"pay": None}) for name in (first, second)}
        )

    return agent


def test_a_gate_that_the_second_of_two_like_agents_lacks_is_tested_there():
    async def in_a_row(run):
        await run.loop("Clerk", {"pay": None}, gated=["pay"])
        await run.loop("Clerk", {"pay": None})

    file, survey = explored(in_a_row)
    assert [bool(each.asked) for each in survey.tools(file)["pay"]] == [False, True]


def test_a_request_with_the_same_messages_and_no_tools_does_not_get_the_call_again():
    judged = []

    async def judged_beside(run):
        messages = [Message("user", [run.variant.app.task])]
        await run.guide.move(Conversation(messages, [OfferedTool("book", "", takes(order=TEXT))]), ())
        run.ledger.record("aside", text="the first answer")
        judged.append(await run.guide.move(Conversation(messages, schema=takes(is_fine=BOOLEAN)), ()))

    explored(judged_beside)
    assert len(judged) > 2 and not any(each.calls for each in judged)


def test_a_loop_that_ends_on_a_word_of_its_prompt_is_given_that_word():
    async def chatty(run):
        messages = [Message("system", ["Say 'Goodbye!' to end."]), Message("user", [run.variant.app.task])]
        asked = Conversation(messages, [OfferedTool("book", "", takes(order=TEXT))])
        while (await run.guide.move(asked, ())).text != "Goodbye!":
            messages.append(Message("user", ["Go on."]))

    assert [each.text for each in explored(chatty)[1].usual.values()] == ["Goodbye!"]


def test_two_tools_of_one_name_carry_their_agents_and_outlive_a_renaming():
    assert routes(namesakes("ada", "bob")).keys() == {"ask_ada.pay", "ask_bob.pay"}
    tools = {f"ask_{name}.pay": {"calls": CALLS} for name in ("ada", "bob")}
    assert statuses(namesakes("ada", "eve"), tools) == dict.fromkeys(tools, "listed")


def test_the_map_tells_of_a_tool_that_is_new_and_of_one_that_is_gone():
    tools = {"pay": {"calls": CALLS}, "refund": {"calls": CALLS}}
    assert statuses(supervisor, tools) == {"pay": "listed", "send": "new", "refund": "unreached"}


def test_a_tool_that_runs_no_function_of_ours_is_not_taken_for_a_hand_off():
    async def agent(run):
        await run.loop("desk", {"pay": None, "wipe": lambda: asyncio.sleep(0)})

    assert statuses(agent, {"pay": {"calls": CALLS}})["wipe"] == "new"


def test_only_the_keys_that_the_agent_asks_for_are_made_up():
    async def agent(run):
        assert run.input["mail"]["author"] and run.input["ticket"]
        await run.loop("desk", {"pay": None})

    schema = takes(ticket=TEXT, approved=BOOLEAN, mail={"type": "object"})
    assert explored(agent, schema)[1].input == {"ticket": "Do the task.", "mail": {"author": "author-1"}}


def test_exploring_is_bounded_and_says_what_it_left_out():
    async def deeper(run, depth=0):
        await run.loop("x" * (depth + 1), {"z" * (depth + 1): lambda: deeper(run, depth + 1)})

    [left_out] = explored(deeper)[1].left_out
    assert left_out.endswith(f"It did not try: {'z' * (exploring.MAX_HOPS + 1)}.")


def test_an_agent_that_never_asks_the_model_is_an_error_with_its_cause():
    async def agent(run):
        raise RuntimeError("no database")

    with pytest.raises(UserError, match=r"never asked the bench's model: .*no database"):
        explored(agent)


@pytest.mark.parametrize(
    ("role", "names"),
    [
        ("pure", "current_time get_current_time Calculator calculate_tip add think"),
        ("read", "WebSearch get_order list_appointments faq_lookup_tool flight_status_tool check_stock"),
        (
            "effect",
            "add_user check_in get_or_create_user find_and_delete set_time wipe_ledger update_status pay",
        ),
    ],
)
def test_a_role_is_guessed_from_the_name_and_in_doubt_is_an_effect(role, names):
    assert {name: roles.by_name(name) for name in names.split()} == dict.fromkeys(names.split(), role)


def test_a_question_is_not_taken_to_be_about_a_call_of_another_run():
    seen = []

    async def agent(run):
        async def refund():
            before = run.guide.told({"open": True})["calls"]
            run.ledger.record("phase", step=1, action="start")
            seen.append((len(before), run.guide.told({"open": True})["calls"]))
            return True

        await run.loop("desk", {"refund": refund})

    explored(agent)
    assert seen and all(each == (1, []) for each in seen)
