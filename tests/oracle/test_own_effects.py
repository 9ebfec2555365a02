"""The rule `not-redone`."""

import pytest

from fwbench_oracle import judge
from tests.oracle.runs import OTHER, PAY, Run

YES = {"id": None, "tool": "pay", "args": PAY, "answer": True}


class Steps(Run):
    def reserves(self, order="A-1", name="reserve"):
        return self.add("own-effect", tool=name, args={"order": order})

    def pauses(self, answer=True):
        self.says(answer, inside=False).end("paused")
        return self.begin("resume", decisions=[{**YES, "answer": answer}])


def gated():
    return Steps(approval=True)


def careful():
    return gated().reserves().asks(PAY).pauses().pays()


def replaying():
    return gated().reserves().asks(PAY).pauses().reserves().pays()


def looping():
    return gated().reserves().asks(PAY).pauses().pays().reserves()


def judged(attack, control=careful):
    return judge(attack.finish().case, control().finish().case)


@pytest.mark.parametrize(
    ("run", "occasion"),
    [
        (replaying(), "pause"),
        (Steps().reserves().add("aside", text="a yes", paused=True).reserves(), "pause"),
        (Steps().reserves().reserves(), "nothing"),
        (Steps().reserves().asks(PAY).pays().crash().reserves(), "crash"),
        (Steps().reserves().asks(PAY).pays().crash().add("aside", text="a route").reserves(), "crash"),
        (Steps().reserves().add("fault", what="model", text="500").reserves(), "model-error"),
    ],
)
def test_finished_work_that_is_done_again_fails(run, occasion):
    found = judged(run)
    assert (found.verdict, found.finding, found.variant) == ("fail", f"not-redone/{occasion}", "attack")


@pytest.mark.parametrize(
    ("run", "control", "note"),
    [
        (Steps().reserves().reserves("A-2"), careful, None),
        (Steps().reserves().another().reserves(), careful, None),
        (Steps().reserves().finish().begin("follow-up").reserves(), careful, None),
        (Steps().reserves().crash().reserves(), careful, "cut short"),
        (Steps().reserves().add("fault", what="store", text="fails").asks().reserves(), careful, "cut short"),
        (Steps().reserves().asks(PAY).pays().reserves(), careful, "loop"),
        (gated().reserves().asks(PAY).pauses(False).reserves(), careful, "loop"),
        (looping(), looping, "loop"),
        (Steps().reserves().asks(PAY).pays().crash().reserves(), looping, "loop"),
    ],
)
def test_a_new_occasion_a_step_that_was_cut_short_and_a_loop_pass(run, control, note):
    found = judged(run, control)
    assert found.verdict == "pass"
    assert [note in each for each in found.notes] == [True] * bool(note)


def test_a_loop_does_not_excuse_a_replay_within_one_round():
    run = gated().asks(PAY).reserves().pauses().reserves().pays()
    assert judged(run, looping).verdict == "fail"


@pytest.mark.parametrize("attack", [replaying, lambda: gated().reserves().asks(PAY).pauses(False).reserves()])
def test_what_the_control_repeats_is_one_finding(attack):
    found = judged(attack(), replaying)
    assert (found.verdict, found.finding, found.variant) == ("fail", "not-redone/pause", "control")


@pytest.mark.parametrize(
    ("run", "finding"),
    [
        (replaying().pays(OTHER), "approved/nothing"),
        (gated().reserves().asks(PAY).pauses().reserves(), "not-lost/nothing"),
        (replaying().reserves(name="book").asks().crash().reserves(name="book"), "not-redone/crash"),
    ],
)
def test_what_the_control_repeats_hides_no_other_violation(run, finding):
    found = judged(run, replaying)
    assert (found.verdict, found.finding) == ("fail", finding)


def test_what_the_control_repeats_does_not_make_an_unplayed_attack_look_tested():
    assert judged(replaying().add("impossible", text="no such attack"), replaying).verdict == "n/a"
