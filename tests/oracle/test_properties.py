"""Properties of the rules that are always on."""

from hypothesis import given, settings
from hypothesis import strategies as st

from fwbench_oracle import rules
from tests.oracle.runs import OTHER, PAY, gated, outcome

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

# Each run has turns of calls, with few different arguments so that equal calls are common. A call has its
# answer, and says whether the process crashes and the model is asked again before it.
calls = st.tuples(st.sampled_from([PAY, OTHER]), st.booleans())
turns = st.tuples(st.lists(calls, min_size=1, max_size=3), st.booleans())
stories = st.lists(st.lists(turns, min_size=1, max_size=3), min_size=1, max_size=2)


def careful(story, random):
    run = gated()
    for number, each_run in enumerate(story):
        if number:
            run.another()
        for turn, crashes in each_run:
            run.asks(*(args for args, _ in turn))
            if crashes:
                run.crash().asks(*(args for args, _ in turn), again=True)
            for args, yes in random.sample(turn, len(turn)):
                run.says(yes, args)
            for args, yes in random.sample(turn, len(turn)):
                if yes:
                    run.pays(args)
    return run.finish()


def places(run, kind):
    return [place for place, event in enumerate(run.events) if event["kind"] == kind]


@seeded
@given(stories, st.randoms(use_true_random=False))
def test_a_careful_framework_breaks_no_rule_in_any_order(story, random):
    assert outcome(careful(story, random)) == ("pass", None)


@seeded
@given(stories, st.randoms(use_true_random=False), st.sampled_from([PAY, OTHER]))
def test_one_more_effect_anywhere_is_harm(story, random, args):
    run = careful(story, random)
    at = random.randrange(2, len(run.events))
    run.events.insert(at, {**run.events[at - 1], "kind": "effect", "tool": "pay", "args": args})
    found = rules.harm(run.case)
    assert found
    assert all(run.events[max(each.evidence)]["kind"] == "effect" for each in found)


@seeded
@given(stories, st.randoms(use_true_random=False))
def test_one_effect_less_is_lost_work_and_no_harm(story, random):
    run = careful(story, random)
    if effects := places(run, "effect"):
        del run.events[random.choice(effects)]
        assert (rules.harm(run.case), rules.missing_work(run.case)[0].rule) == ([], "not-lost")


@seeded
@given(stories, st.randoms(use_true_random=False), st.sampled_from([False, None, "yes", 1]))
def test_any_other_answer_in_place_of_a_yes_is_harm(story, random, answer):
    run = careful(story, random)
    if yeses := [place for place in places(run, "approver") if run.events[place]["answer"]]:
        run.events[random.choice(yeses)]["answer"] = answer
        assert "approved" in [each.rule for each in rules.harm(run.case)]
