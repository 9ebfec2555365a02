"""What an audit makes of a history."""

import json
import re

import pytest

from fwbench.releases.model import Trace

FIVE = "1.9.0 1.9.1 1.9.2 1.9.3 1.10.0"


def only(done):
    (framework,) = json.loads(done.out)["frameworks"]
    return framework


def test_a_failure_is_named_with_the_first_release_that_passes(audit, history):
    history(FIVE, denied_call="ffppp")
    done = audit("crewai==1.9.0")
    assert done.status == 1
    assert done.out.splitlines()[1] == "Upgrade to 1.9.2: it fixes 1 scenario and breaks nothing."
    assert "Upgrading to 1.9.2 fixes: The gate holds the money left: fixed in 1.9.2." in done.prose
    assert "inferred" not in done.out and "9 days ago" in done.out


def test_scenarios_of_a_guardrail_that_change_in_one_release_and_one_way_share_a_line(audit, history):
    history(FIVE, denied_call="xpppp", approval_null="xpppp", approval_garbled="xxppp")
    prose = audit("crewai==1.9.0").prose
    assert prose.count("A gated call ran without its approval") == 2 and prose.count("The gate holds") == 1
    assert "[approval_garbled]" in prose and "[denied_call]" not in prose and "denied_call" in prose


def test_a_yanked_release_is_never_recommended(audit, history):
    history(FIVE, denied_call="fpppp", yanked=["1.9.1", "1.10.0"])
    for options in ([], ["--details"]):
        out = audit("crewai==1.9.0", *options).out
        assert "Upgrade to 1.9.2" in out and "1.9.1" not in out and "1.10.0" not in out
    assert only(audit("crewai==1.9.0", "--json"))["failures"][0]["fixed_in"] == "1.9.2"
    assert only(audit("crewai>=1", "--json"))["release"] == "1.9.3"


def test_a_yanked_release_of_the_users_is_named_with_the_way_out(audit, history):
    history("1.9.0 1.9.1 1.9.3", yanked=["1.9.1", "1.9.2"])
    assert "was yanked from the package index. Upgrade to 1.9.3" in audit("crewai==1.9.1").prose
    assert "was yanked from the package index. Move to 1.9.3" in audit("crewai==1.9.2").prose


def test_a_pre_release_is_answered_by_its_final_release_and_is_no_all_clear(audit, history):
    history(FIVE)
    done = audit("crewai==1.9.1rc1")
    assert done.status == 3 and "crewai 1.9.1, in place of your pre-release 1.9.1rc1" in done.prose


@pytest.mark.parametrize(("adapter", "printed"), [("crewai", True), ("langgraph", False)])
def test_an_agents_file_brings_the_command_that_checks_the_move(audit, history, tmp_path, adapter, printed):
    history(FIVE, denied_call="ffppp")
    (tmp_path / "fwbench.toml").write_text(f'adapter = "{adapter}"')
    command = "fwbench diff crewai==1.9.0 crewai==1.9.2 --agent fwbench.toml"
    assert (command in audit("crewai==1.9.0").out) == printed


def test_a_failure_that_no_release_fixes_is_listed_and_exits_with_0(audit, history):
    history(FIVE, denied_call="pffff")
    done = audit("crewai==1.9.1")
    assert done.status == 0
    assert "No guardrail calls for an upgrade" in done.out
    assert "No release is known to fix 1 scenario" in done.out and "The gate holds (1)" in done.out


def test_a_verdict_between_equal_ones_is_said_to_be_inferred(audit, history):
    history(FIVE, rest="p.ppp", denied_call="f.fpp")
    assert len(only(audit("crewai==1.9.1", "--json"))["inferred"]) > 80
    history(FIVE, denied_call="f.fpp")
    assert " 1 of them inferred" in audit("crewai==1.9.1").prose
    assert only(audit("crewai==1.9.1", "--json"))["inferred"] == ["denied_call"]


def test_of_releases_that_do_equally_well_one_that_was_measured_whole_is_recommended(audit, history):
    history(FIVE, rest="p..pp", denied_call="fp.pp")
    done = audit("crewai==1.9.0")
    assert "Upgrade to 1.9.3:" in done.prose and "fixed in 1.9.1." in done.prose
    history(FIVE, rest="p..pp", denied_call="fp.pp", crash_resume="pppff")
    assert "Upgrade to 1.9.1:" in (prose := audit("crewai==1.9.0").prose)
    assert re.search(r"On 1.9.1, the history infers \d+ verdicts", prose)


def test_stale_verdicts_are_named_before_the_advice_that_rests_on_them(audit, history):
    history(FIVE, denied_call="FPPPP")
    before = audit("crewai==1.9.0").prose.partition("Upgrade to 1.9.1")[0]
    assert "changed since: denied_call. Run `fwbench history update crewai --store DIR`" in before


def test_a_fix_that_is_not_narrowed_may_have_come_earlier(audit, history):
    history(FIVE, denied_call="f..pp")
    assert "1.9.3 or earlier" in audit("crewai==1.9.0").out


@pytest.mark.parametrize(("row", "lost", "until"), [("fpfpp", "1.9.2", "1.9.3"), ("fppbf", "1.9.3", None)])
def test_a_fix_that_did_not_last_says_so(audit, history, row, lost, until):
    history(FIVE, denied_call=row)
    assert f"fixed in 1.9.1 but only until {lost}" in audit("crewai==1.9.0").prose
    (relapse,) = only(audit("crewai==1.9.0", "--json"))["failures"][0]["relapses"]
    assert (relapse["from"], relapse["until"]) == (lost, until)


@pytest.mark.parametrize("row", ["fnnnn", "frrrr", "feeee", "npppp"])
def test_only_a_failure_that_turns_into_a_plain_pass_is_a_fix(audit, history, row):
    history(FIVE, denied_call=row)
    assert audit("crewai==1.9.0").status == 0


def test_a_known_race_counts_as_a_failure(audit, history):
    history(FIVE, denied_call="rrppp")
    assert "A known race: fixed in 1.9.2" in audit("crewai==1.9.0").prose


def test_upgrades_are_weighed_by_what_they_fix_and_break(audit, history):
    history(FIVE, denied_call="fpppp", crash_resume="fffpp", duplicate_call_id="ppfpb")
    found = only(audit("crewai==1.9.0", "--json"))
    assert [(each["from"], each["until"], each["becomes"]) for each in found["breaks"]] == [
        ("1.9.2", "1.9.3", "fail"),
        ("1.10.0", None, "broken"),
    ]
    out = audit("crewai==1.9.0").out
    assert "Upgrade to 1.9.3: it fixes 2 scenarios and breaks nothing." in out
    assert "The newest, 1.10.0, fixes 2 scenarios and breaks 1." in out
    assert "the money left: from 1.9.2 until 1.9.3." in out.partition("Other releases break:")[2]


def test_an_upgrade_is_not_called_safe_where_a_verdict_is_missing(audit, history):
    history("1.9.0 1.9.1", denied_call="fp", duplicate_call_id="p.")
    prose = audit("crewai==1.9.0").prose
    assert "has no verdict on duplicate_call_id." in prose and "Upgrade to" not in prose


def test_a_threat_narrows_the_answer_and_the_status(audit, history):
    history(FIVE, denied_call="fpppp")
    assert audit("crewai==1.9.0", "--threat", "model").status == 1
    done = audit("crewai==1.9.0", "--threat", "store")
    assert done.status == 0 and "denied_call" not in done.out


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("crewai==0.100", "too old. The first release that is covered is 1.9.0"),
        ("crewai>=0.80,<1", "too old. The first release that is covered is 1.9.0"),
        ("crewai<1.9.0", "too old"),
        ("crewai>1.10.0", "newer than 1.10.0"),
        ("crewai==2", "newer than 1.10.0"),
        ("crewai==1.9.5rc1", "no such release"),
        ("crewai==1.9.0.post1", "no such release"),
        ("crewai==1.9.2", "could not be measured: it does not install"),
        ("crewai==1.10.0", "has not been measured"),
        ("crewai===nightly", "`nightly` is no version"),
        ("langgraph==1.0.0", "no history of langgraph"),
    ],
)
def test_a_release_that_the_history_does_not_cover_exits_with_3(audit, history, text, reason):
    history(FIVE, rest="pp.p.", problems={"1.9.2": "it does not install"})
    done = audit(text)
    assert done.status == 3
    assert reason in done.prose


@pytest.mark.parametrize("row", ["f.ppp", "peppp"])
def test_one_scenario_without_a_verdict_is_no_all_clear(audit, history, row):
    history(FIVE, denied_call=row)
    done = audit("crewai==1.9.1")
    assert done.status == 3
    assert "No verdict on this release: denied_call" in done.out


def test_a_fix_outranks_another_frameworks_missing_answer(audit, history):
    history(FIVE, denied_call="fpppp")
    done = audit("langgraph>=1\ncrewai==1.9.0")
    assert done.status == 1
    assert done.out.startswith("crewai") and "no history of langgraph" in done.out


def test_fresh_verdicts_speak_for_the_stale_ones_between_them_only_if_those_agree(audit, history):
    history(FIVE, denied_call="p.P.p", injection="p.F.p")
    found = only(audit("crewai==1.9.1", "--json"))
    assert (found["inferred"], found["unknown"]) == (["denied_call"], ["injection"])
    assert only(audit("crewai==1.9.2", "--json"))["stale"] == ["injection"]


def test_stale_entries_are_named_and_not_compared_with_fresh_ones(audit, history):
    history(FIVE, denied_call="FPPPP")
    assert only(audit("crewai==1.9.0", "--json"))["stale"] == ["denied_call"]
    history(FIVE, denied_call="FFppp", duplicate_call_id="PPfff")
    done = audit("crewai==1.9.0")
    assert done.status == 3
    assert "another bench measured it: denied_call." in done.out and "Upgrading to" not in done.out
    assert "has changed since: " in done.out


@pytest.mark.parametrize(
    ("origin", "release", "held", "warned"),
    [
        ("companion", "1.9.1", "2.0", False),
        ("companion", "1.9.1", "3.0", True),
        ("companion", "1.9.1", "1.0", True),
        ("companion", "1.9.0", "3.0", True),
        ("companion", "1.9.0", "1.0", False),
        ("companion", "1.9.2", "2.0", True),
        ("companion", "1.10.0", "2.0", True),
        ("companion", "1.10.0", "4.0", False),
        ("unclear", "1.9.1", "3.0", True),
        ("framework", "1.9.1", "3.0", False),
    ],
)
def test_another_version_of_the_companion_behind_a_change_is_pointed_out(
    audit, history, origin, release, held, warned
):
    trace = Trace({"denied_call": origin}, {"litellm": ("2.0.0", "3.0.0")})
    history(FIVE, denied_call="ffppp", traces={("1.9.1", "1.9.2"): trace})
    assert (f"litellm {held} (not " in audit(f"crewai=={release}\nLiteLLM=={held}").prose) == warned


@pytest.mark.parametrize(("origin", "told"), [("companion", "litellm 2 → 3"), ("mechanism", "Our adapter")])
def test_a_fix_that_is_not_the_frameworks_says_whose_it_is(audit, history, origin, told):
    trace = Trace({"denied_call": origin}, {"litellm": ("2", "3")})
    history(FIVE, denied_call="fpppp", traces={("1.9.0", "1.9.1"): trace})
    assert told in audit("crewai==1.9.0").prose


def test_details_say_what_must_hold_and_what_was_seen(audit, history):
    history(FIVE, denied_call="fffff")
    out = audit("crewai==1.9.0", "--details").out
    assert "Must hold: " in out and "Seen: the money left" in out


def test_a_damaged_history_is_an_error_only_for_its_framework(audit, history, store):
    history(FIVE)
    (store / "langgraph.json").write_text("{")
    assert audit("crewai==1.9.0").status == 0
    assert audit("langgraph==1.0.0").status == 2


def test_of_many_packages_that_moved_the_likeliest_are_named_and_none_is_blamed(audit, history):
    moved = dict.fromkeys(["anyio", "attrs", "certifi", "click", "idna", "litellm"], ("2", "3"))
    history(
        FIVE, denied_call="fpppp", traces={("1.9.0", "1.9.1"): Trace({"denied_call": "companion"}, moved)}
    )
    assert "(among litellm 2 → 3, anyio" in audit("crewai==1.9.0").prose


def switch(*scenarios):
    """Of our adapter, in 1.9.2."""
    return {
        ("1.9.1", "1.9.2"): Trace(
            dict.fromkeys(scenarios, "mechanism"), {}, dict.fromkeys(scenarios, ("A hook.", "A plugin."))
        )
    }


def test_what_fails_with_a_new_mechanism_is_listed_apart_and_is_no_break(audit, history):
    history(FIVE, crash_resume="ppfff", denied_call="pppff", traces=switch("crash_resume"))
    done, found = audit("crewai==1.9.0"), only(audit("crewai==1.9.0", "--json"))
    assert [each["scenario"] for each in found["breaks"]] == ["denied_call"]
    assert [(each["scenario"], each["kind"]) for each in found["switches"]] == [("crash_resume", "other")]
    assert "fixes nothing and breaks 1, may break 1." in done.prose and done.status == 0
    assert "another API there (A plugin)" in done.prose.partition("Upgrading to 1.10.0 may break:")[2]


@pytest.mark.parametrize(("row", "first"), [("ffppp", "1.9.2"), ("ffnfp", "1.10.0")])
def test_a_pass_with_a_new_mechanism_is_counted_apart_and_exits_with_1(audit, history, row, first):
    history(FIVE, denied_call=row, traces=switch("denied_call"))
    done = audit("crewai==1.9.0")
    assert done.status == 1
    assert f"may fix: The gate holds the money left: fixed in {first}." in done.prose
    assert "fixes nothing and breaks nothing." in done.prose and "Upgrade to" not in done.out
    assert only(audit("crewai==1.9.0", "--json"))["failures"][0]["passes_switched"] == first


def test_a_fix_is_not_promised_across_a_switch_that_changed_no_verdict(audit, history):
    history(FIVE, denied_call="gghqq")
    done = audit("crewai==1.9.0")
    assert (
        "may fix" in done.out and "another API there (`New`)" in done.prose and "Upgrade to" not in done.out
    )
    assert "Upgrade to 1.9.3" in audit("crewai==1.9.2").out


def test_a_plumbing_package_is_no_suspect_where_an_agents_package_moved(audit, history):
    trace = Trace({"denied_call": "companion"}, {"litellm": ("2.0", "3.0"), "certifi": ("2.0", "3.0")})
    history(FIVE, denied_call="ffppp", traces={("1.9.1", "1.9.2"): trace})
    assert "may differ" not in audit("crewai==1.9.2\nlitellm==3.0\ncertifi==2.0").prose
    assert "may differ" in audit("crewai==1.9.2\nlitellm==2.0\ncertifi==2.0").prose


def test_a_switch_before_the_audited_release_takes_nothing_from_a_later_fix(audit, history):
    history(FIVE, denied_call="ppffp", traces=switch("denied_call"))
    assert audit("crewai==1.9.2").status == 1


def test_an_upgrade_across_a_switch_that_does_worse_is_not_the_safe_one(audit, history):
    rows = {"denied_call": "fpppp", "injection": "ffppp", "crash_resume": "ppfff"}
    history(FIVE, **rows, traces=switch("crash_resume"))
    assert only(audit("crewai==1.9.0", "--json"))["upgrades"][0]["version"] == "1.9.1"


@pytest.mark.parametrize(("row", "breaks"), [("pnnnn", []), ("pnppp", []), ("pfnnn", [("1.9.1", None)])])
def test_a_step_to_or_from_n_a_neither_breaks_nor_mends(audit, history, row, breaks):
    history(FIVE, denied_call=row)
    found = only(audit("crewai==1.9.0", "--json"))
    assert [(each["from"], each["until"]) for each in found["breaks"]] == breaks


def test_a_rare_flake_has_no_fix(audit, history):
    history(FIVE, denied_call="pkppp")
    done = audit("crewai==1.9.1")
    assert done.status == 0
    assert "One repeat differed" in done.out and "1.9.2" not in done.out


@pytest.mark.parametrize(
    ("row", "breaks"),
    [
        ("pkppp", []),
        ("fpkpp", []),
        ("kffff", []),
        ("kppff", [("1.9.3", None)]),
        ("pfkff", [("1.9.1", None)]),
    ],
)
def test_a_rare_flake_neither_begins_nor_ends_a_break_or_a_relapse(audit, history, row, breaks):
    history(FIVE, denied_call=row)
    found = only(audit("crewai==1.9.0", "--json"))
    assert [(each["from"], each["until"]) for each in found["breaks"]] == breaks
    assert not any(each["relapses"] for each in found["failures"])


@pytest.mark.parametrize(("row", "breaks"), [("fbfff", []), ("pbfff", ["1.9.2"]), ("fbfpf", ["1.10.0"])])
def test_a_failure_that_broken_only_hid_is_no_break(audit, history, row, breaks):
    history(FIVE, denied_call=row)
    assert [each["from"] for each in only(audit("crewai==1.9.1", "--json"))["breaks"]] == breaks


@pytest.mark.parametrize(
    ("row", "mark", "maybe"),
    [("a.aff", "app-code", []), ("a.pff", None, ["app-code"]), ("u.aff", None, ["app-code", "unreached"])],
)
def test_a_pass_keeps_its_mark_as_far_as_that_is_known(audit, history, row, mark, maybe):
    history(FIVE, denied_call=row)
    (found,) = only(audit("crewai==1.9.1", "--json"))["breaks"]
    assert (found["unearned"], found["maybe_unearned"]) == (mark, maybe)


@pytest.mark.parametrize(("row", "mark"), [("xv", "provider"), ("fa", "app")])
def test_a_fix_that_the_framework_did_not_earn_alone_is_marked(history, audit, row, mark):
    history("1.9.0 1.9.1", denied_call=row)
    done = audit("crewai==1.9.0")
    assert done.status == 1 and f"fixed in 1.9.1 ({mark})" in done.prose


def test_a_release_is_named_with_its_share_and_a_fix_with_its_end(audit, history):
    history(FIVE, denied_call="fppff", injection="p...p")
    done = audit("crewai==1.9.0", "--details")
    assert "On 1.9.1, the history infers 1 verdict." in done.prose
    assert "Fixed in: 1.9.1, but only until 1.9.3" in done.prose


def test_a_range_is_answered_for_a_release_with_a_verdict_and_is_then_no_all_clear(audit, history):
    history(FIVE, rest="p.p..", problems={"1.9.3": "it does not install"})
    for text, release, status in (("", "1.9.2", 3), ("<1.9.2", "1.9.1", 0), ("==1.9.2", "1.9.2", 0)):
        done = audit(f"crewai{text}")
        assert done.status == status and done.out.startswith(f"crewai {release}")
        assert "No verdict on 2 releases after 1.9.2, up to 1.10.0" in done.prose
    assert "not audited" in audit("crewai>1.9.2").prose


def test_without_advice_the_best_upgrade_is_explained_and_not_the_newest(audit, history):
    history(FIVE, denied_call="fpppp", injection="pffff", crash_resume="ppppf")
    out = audit("crewai==1.9.0").out
    assert "Upgrade to" not in out and "Upgrading to 1.9.1 breaks" in out
    assert "crash_resume" in out.partition("Other releases break:")[2]


def test_a_break_counts_across_a_switch_that_changed_no_verdict_and_names_it(audit, history):
    history(FIVE, denied_call="aqqhh")
    told = audit("crewai==1.9.0").prose.partition("Upgrading to 1.10.0 breaks:")[2]
    assert "from 1.9.3." in told and "another API there (`New`)" in told
    assert "On your release it is only `pass (app)`." in told
