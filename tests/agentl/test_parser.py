from pathlib import Path

import pytest

from agentl import ProgramError, parse_file, parse_source, published


def error_of(text):
    with pytest.raises(ProgramError) as caught:
        parse_source(text, filename="p.agent")
    return caught.value


def plan(statements):
    return "AGENT a { OBSERVE { s } TOOL t { INPUT { x: Int } } PLAN p { STEP s { " + statements + " } } }"


def test_an_error_shows_its_place_a_caret_and_a_hint():
    assert str(error_of("AGENT a {\n  TOOL t { RISK HIHG }\n}")).split("\n") == [
        "p.agent:2:17: error: unknown risk `HIHG`",
        "    TOOL t { RISK HIHG }",
        "                  ^",
        "help: did you mean `HIGH`?",
    ]


def test_every_declaration_parses_in_any_order():
    first, second = parse_source("""
        AGENT a { // one
          PLAN p { STEP s { t(x=1,), } }  # two
          TOOL t { SIDE_EFFECT { a.b, c } RISK SEVERE, OUTPUT { y: List } INPUT { x: Int } DESCRIPTION "d" }
          /* three
             lines */ VERSION "1.2" DESCRIPTION "about" OBSERVE { x.y z }
          BELIEF { n = -1.5 CONFIDENCE 0.9 SOURCE ops  names = [a, "b"] }
        }
        AGENT b { }
    """).agents
    assert (first.version, first.description, second.name) == ("1.2", "about", "b")
    assert (first.tools["t"].risk, first.tools["t"].side_effects) == ("SEVERE", ("a.b", "c"))
    assert [(b.data, b.confidence, b.source) for b in first.beliefs] == [
        (-1.5, 0.9, "ops"),
        (["a", "b"], None, None),
    ]


def test_a_bom_crlf_and_non_ascii_strings_are_ordinary(tmp_path):
    text = 'AGENT a {\n DESCRIPTION "café 支払い 🙂"\n}\n'
    (tmp_path / "p").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    agent = parse_file(tmp_path / "p").agents[0]
    assert agent.description == "café 支払い 🙂"
    assert agent.digest == parse_source(text).agents[0].digest


@pytest.mark.parametrize(
    ("word", "text"),
    [
        *((w, f"AGENT a {{ {w} x {{ }} }}") for w in ("GOAL", "MEMORY", "EVENT", "DECIDE", "HYPOTHESIS")),
        *((w, f"AGENT a {{ {w} x {{ }} }}") for w in ("PLANNER", "UTILITY", "SCENARIO")),
        *((w, plan(f"{w} x")) for w in ("JUDGE", "ASK", "VERIFY", "MESSAGE")),
        *((w, f"AGENT a {{ TOOL t {{ {w} {{ }} }} }}") for w in ("REQUIRES", "EFFECT", "COST")),
        ("NEVER SEND", "AGENT a { POLICY { NEVER SEND secret } }"),
    ],
)
def test_the_rest_of_the_language_is_refused_by_name(word, text):
    assert f"`{word}` is unsupported" in str(error_of(text))


@pytest.mark.parametrize(
    ("construct", "text"),
    [
        ("`RISK { ... }`", "AGENT a { TOOL t { RISK { operational = HIGH } } }"),
        ("`BIND`", "AGENT a { TOOL t { INPUT { who: String BIND suspect.name } } }"),
        ("`BIND`", "AGENT a { TOOL t { BIND { who = suspect } } }"),
        ("`ATTESTS`", "AGENT a { TOOL t { INPUT { who: String, proof: String ATTESTS who } } }"),
        ("an agent's own `LOOP`", "AGENT a { LOOP UNTIL done MAX 5 { OBSERVE EXECUTE } }"),
        ("`ON`", "AGENT a { ON MESSAGE alert { } }"),
        ("`ON`", "AGENT a { ON VERIFY.FAIL { } }"),
        ("`ON`", "AGENT a { PLAN p { STEP s { } ON FAIL { } } }"),
        ("`ON`", plan("ON FAIL { t(x=1) }")),
        ("`RETRY`", plan("RETRY 2")),
        ("`ESCALATE`", plan("ESCALATE")),
        ("`UPDATED`", "AGENT a { BELIEF { up = yes UPDATED 2026 } }"),
        *(
            ("a positional argument", plan(f"t({v})"))
            for v in ("1", '"a"', "s", "a.b", "-1", "[1]", "x=1, s")
        ),
        ("a multi-line string", plan('REASON "one\n two" { PRODUCE { n: Int } }')),
        ("a multi-line string", 'AGENT a { DESCRIPTION """one\n two""" VERSION "1" }'),
        ("`OBSERVE` without braces", "AGENT a { OBSERVE logs WHEN busy }"),
        ("a numbered `STEP`", "AGENT a { PLAN p { STEP 1: t() } }"),
        ("a `TOOL` list without a name", "AGENT a { TOOL { f() g() } }"),
        ("a field without a type", plan("REASON { PRODUCE { kind IN [a, b] } }")),
    ],
)
def test_other_published_forms_are_refused_by_name(construct, text):
    assert f"{construct} is unsupported" in error_of(text).diagnostics[0].message


def test_one_page_lists_every_word_that_is_refused():
    page = (Path(__file__).parents[2] / "docs/reference/agentl-differences.md").read_text()
    assert [word for word in (*published.KEYWORDS, *published.WORDS) if f"`{word}" not in page] == []


def test_a_forgotten_quote_is_not_taken_for_a_multi_line_string():
    error = error_of('AGENT a { VERSION "1\n DESCRIPTION "a \\" b" }')
    assert error.diagnostics[0].message == "unterminated string"


def test_words_of_the_published_language_are_still_valid_names(world):
    program = """TOOL ON { INPUT { BIND: Symbol ATTESTS: Int } } BELIEF { UPDATED = 1 } POLICY { ALLOW ON }
        PLAN p { STEP s { ON(BIND=RETRY ATTESTS=UPDATED) } }"""
    assert world(program).run().calls[0].args == {"BIND": "RETRY", "ATTESTS": 1}


@pytest.mark.parametrize("word", ["DECIDE", "EVENT", "ON"])
def test_the_hint_for_a_trigger_says_what_removing_it_would_do(word):
    assert "runs on every tick" in error_of(f"AGENT a {{ {word} {{ }} }}").diagnostics[0].hint


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "found the end of the file"),
        ("agent a {}", "did you mean `AGENT`?"),
        ("AGENT a {", "never closed"),
        ("AGENT a { /* x", "unterminated comment"),
        ('AGENT a { VERSION "x\n" }', "unterminated string"),
        (r'AGENT a { VERSION "\q" }', "invalid escape"),
        (r'AGENT a { VERSION "\ud800" }', "invalid escape"),
        ("AGENT a { \0 }", r"unexpected character `\x00`"),
        ("AGENT a { \ud800 }", "not valid UTF-8"),
        ("AGENT a { TOOL t {} TOOL t {} }", "tool `t` appears twice"),
        ("AGENT a { POLICY {} POLICY {} }", "`POLICY` appears twice"),
        ("AGENT a { POLICY { DEFAULT DENY DEFAULT ALLOW } }", "`DEFAULT` appears twice"),
        ("AGENT a { TOOL wipe {} POLICY { NEVER wype } }", "did you mean `wipe`?"),
        ("AGENT a { POLICY { NEVER * WHEN ATTESTED(1, gone) } }", "tool `gone` is not declared"),
        ("AGENT a { TOOL t { INPUT { action: Int } } }", "`action` is reserved"),
        ("AGENT a { BELIEF { tools.t.in_doubt = false } }", "cannot be assigned"),
        (plan("SET v = ATTESTED(1, gone.x)"), "tool `gone` is not declared"),
        (plan("SET v = ATTESTED(1, t.y)"), "`t` takes no argument `y`"),
        (plan("SET v = ATTESTED(1, t.x.y)"), "`t` takes no argument `x.y`"),
        (plan("t(x: 1)"), "expected `=`"),
        (plan("drop()"), "tool `drop` is not declared"),
        (plan("t()"), "lacks `x`"),
        (plan("t(x=1 y=2)"), "takes no argument `y`"),
        (plan("t(x=1 x=2)"), "argument `x` appears twice"),
        (plan("SET tools.t.in_doubt = false"), "cannot be assigned"),
        (plan("SET action.risk = LOW"), "cannot be assigned"),
        (plan("SET HIGH = LOW"), "cannot be assigned"),
        (plan("SET t.ok = true"), "cannot be assigned"),
        (plan("SET s = 1"), "is a sensor"),
        (plan("SET v = 1 SET v.w = 2"), "overlaps"),
        (plan("SET v = 1e999"), "out of range"),
        pytest.param(plan("SET v = " + "9" * 5000), "out of range", id="long-integer"),
        (plan("IF s = 1 THEN t(x=1)"), "compare with `==`"),
        (plan("SET v = 1 < 2 < 3"), "do not chain"),
        (plan("LOOP { }"), "every loop has a bound"),
        (plan("LOOP MAX 0 { }"), "is not a bound"),
        (plan("REASON { PRODUCE { n: Number DEFAULT true } }"), "not of type Number"),
        (plan("REASON { PRODUCE { failed: Bool } }"), "set by the runtime"),
        (plan('DELEGATE d { AGENT "d.agent" }'), "no folder"),
    ],
)
def test_a_malformed_program_gets_a_located_error(text, message):
    error = error_of(text)
    assert message in str(error)
    assert str(error).startswith(f"p.agent:{error.line}:{error.column}: error: ")


def test_all_semantic_errors_are_reported_at_once():
    assert len(error_of(plan("one() two() three()")).diagnostics) == 3


@pytest.mark.parametrize(
    "piece", ["(", "[", "NOT ", "-", "TRUSTED(", "1 IF s THEN { } ELSE { SET v = ", "1 LOOP MAX 1 { SET v = "]
)
def test_deep_nesting_is_refused_without_exhausting_the_stack(piece):
    text = "SET v = " + piece * 5000
    assert "nested more than 32 levels" in str(error_of(plan(text)))


def test_a_long_flat_expression_runs(world):
    program = f"PLAN p {{ STEP s {{ SET v = {' + '.join('1' * 5000)} }} }}"
    assert world(program).run().state["v"] == 5000


def test_an_oversized_program_is_refused():
    assert "larger than 256 KiB" in str(error_of("AGENT a { }" + " " * 300_000))


def test_an_unreadable_file_is_named(tmp_path):
    (tmp_path / "latin").write_bytes(b'AGENT a {\n VERSION "\xe9" }')
    with pytest.raises(ProgramError, match="latin:2:11: error: the text is not valid UTF-8"):
        parse_file(tmp_path / "latin")
    with pytest.raises(ProgramError, match="gone:1:1: error: cannot read: no such file"):
        parse_file(tmp_path / "gone")
