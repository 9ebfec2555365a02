import pytest

from agentl import check, parse_source

WIPE = "wipe_host(host=reason.host)"


def warnings(rules, statements=WIPE, risk="RISK HIGH"):
    text = f"""AGENT a {{
        TOOL check_wipeable {{ RISK LOW INPUT {{ host: String }} OUTPUT {{ ok: Bool name: String }} }}
        TOOL wipe_host {{ {risk} INPUT {{ host: String }} }}
        POLICY {{ DEFAULT ALLOW REQUIRE APPROVAL FOR wipe_host {rules} }}
        PLAN p {{ STEP s {{ REASON {{ PRODUCE {{ host: String }} }} {statements} }} }}
    }}"""
    return "\n".join(str(warning) for warning in check(parse_source(text).agents[0]))


@pytest.mark.parametrize(
    "rules",
    [
        "",
        'NEVER wipe_host WHEN host == "prod"',
        "NEVER wipe_host WHEN TRUSTED(host)",
        "NEVER wipe_host WHEN UNTRUSTED(host) == false",
        "NEVER check_wipeable WHEN UNTRUSTED(host)",
        "REQUIRE APPROVAL FOR wipe_host WHEN UNTRUSTED(host)",
        "ALLOW wipe_host WHEN TRUSTED(host)  ALLOW *",
    ],
)
def test_a_risky_tool_without_a_provenance_guard_is_warned_about(rules):
    assert "warning: an untrusted value can reach `host` of `wipe_host`" in warnings(rules)


@pytest.mark.parametrize(
    "rules",
    [
        "NEVER wipe_host WHEN UNTRUSTED(host) AND NOT ATTESTED(host, check_wipeable)",
        "DENY * WHEN NOT TRUSTED(host)",
        "NEVER wipe_host WHEN LLM IN ORIGIN(host)",
        "NEVER wipe_host WHEN UNTRUSTED(action)",
        "ALLOW wipe_host WHEN ATTESTED(host, check_wipeable)",
        "NEVER wipe_host",
    ],
)
def test_a_guarded_tool_is_not(rules):
    assert warnings(rules) == ""


@pytest.mark.parametrize(
    "statements",
    [
        'SET a = reason.host  SET b = a + "x"  wipe_host(host=b)',
        'IF reason.host == "a" THEN wipe_host(host="prod")',
        'SET h = "a"  LOOP MAX 2 { wipe_host(host=h)  SET h = reason.host }',
        "FOREACH x IN [reason.host] { wipe_host(host=x.name) }",
        "wipe_host(host=check_wipeable.name)",
    ],
)
def test_the_check_follows_indirect_flows(statements):
    assert "no provenance guard" in warnings("", statements)


def test_only_high_or_undeclared_risk_with_untrusted_input_counts():
    assert warnings("", 'wipe_host(host="a")') == warnings("", risk="RISK MEDIUM") == ""
    assert "risk undeclared" in warnings("", risk="")


@pytest.mark.parametrize(
    ("rules", "statements", "message"),
    [
        ('NEVER wipe_host WHEN hots == "prod"', "", "did you mean `host`?"),
        ("NEVER wipe_host WHEN UNTRUSTED(hots)", "", "`hots` is never assigned"),
        ("NEVER wipe_host WHEN NOT ATTESTED(host)", "", "any tool"),
        ("", "SET v = reason.hots", "did you mean `reason.host`?"),
        ("", "wipe_host(host=1)", "always denied"),
    ],
)
def test_likely_slips_are_warned_about(rules, statements, message):
    assert message in warnings(rules, statements)
