"""Recursive descent over declarations and statements. Each method is headed by its grammar rule."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from agentl import syntax
from agentl.errors import Position, Source, suggest
from agentl.expression_parser import SOURCE_KEYWORDS, ExpressionParser
from agentl.syntax import Agent, Binding, Block, Expression, Field, Name, Statement
from agentl.values import RISKS, TYPES

T = TypeVar("T")

_VALUE_STARTS = ("number", "string", "true", "false", "[", "(", "-", "NOT")


def parse(source: Source) -> list[Agent]:
    """The agents of a source, not yet checked or linked to their delegates."""
    return _Parser(source).program()


class _Parser(ExpressionParser):
    def program(self) -> list[Agent]:
        """program = agent { agent }"""
        agents = [self._agent()]
        while self.next.kind != "end":
            if not self.accept(","):
                agents.append(self._agent())
        self._distinct("agent", ((agent.at, agent.name) for agent in agents))
        return agents

    def _agent(self) -> Agent:
        """agent = "AGENT" word "{" { version | description | observe | belief | tool | policy | plan } "}"

        Tools and plans may stand in any order, and a plan may call a tool that is declared after it.
        """
        self.expect("AGENT")
        name = self.word()
        found = self._sections(
            {
                "VERSION": lambda: str(self.expect("string", "number").data),
                "DESCRIPTION": self._string,
                "OBSERVE": self._observe,
                "BELIEF": lambda: self._braced(self._belief),
                "TOOL": self._tool,
                "POLICY": self._policy,
                "PLAN": self._plan,
            },
            repeatable=("OBSERVE", "BELIEF", "TOOL", "PLAN"),
            refused={"LOOP": "an agent's own `LOOP`"},
        )
        observes = tuple(path for group in found["OBSERVE"] for path in group)
        beliefs = tuple(belief for group in found["BELIEF"] for belief in group)
        self._distinct("sensor", ((path.at, path.path) for path in observes))
        self._distinct("belief", ((belief.name.at, belief.name.path) for belief in beliefs))
        self._distinct("tool", ((tool.at, tool.name) for tool in found["TOOL"]))
        self._distinct("plan", ((plan.at, plan.name) for plan in found["PLAN"]))
        return Agent(
            at=name.at,
            name=name.path,
            version=found.get("VERSION", ""),
            description=found.get("DESCRIPTION", ""),
            observes=observes,
            beliefs=beliefs,
            tools={tool.name: tool for tool in found["TOOL"]},
            policy=found.get("POLICY", syntax.Policy(name.at)),
            plans=tuple(found["PLAN"]),
            source=self.source,
        )

    def _observe(self) -> tuple[Name, ...]:
        """observe = "OBSERVE" "{" { path } "}" """
        self.refuse("name", "`OBSERVE` without braces")
        return self._braced(self.path)

    def _belief(self) -> syntax.Belief:
        """belief = path "=" constant [ "CONFIDENCE" number ] [ "SOURCE" word ]"""
        name = self.path()
        if self.next.kind != "=":
            self.refuse_word(self.last)
        self.expect("=")
        data, confidence, source = self.constant(), None, None
        if self.accept("CONFIDENCE"):
            confidence = self.expect("number").data
            if confidence > 1:
                raise self.source.error(self.last.at, "confidence above 1", "write a number from 0 to 1")
        if self.accept("SOURCE"):
            token = self.expect("name", "string", *SOURCE_KEYWORDS)
            source = token.data or token.text
        return syntax.Belief(name, data, confidence, source)

    def _tool(self) -> syntax.Tool:
        """tool = "TOOL" word "{" { description | input | output | side_effect | risk } "}" """
        self.refuse("{", "a `TOOL` list without a name")
        name = self.word()
        found = self._sections(
            {
                "DESCRIPTION": self._string,
                "INPUT": lambda: self._fields(self._field),
                "OUTPUT": lambda: self._fields(self._field),
                "SIDE_EFFECT": lambda: tuple(path.path for path in self._braced(self.path)),
                "RISK": self._risk,
            }
        )
        return syntax.Tool(
            at=name.at,
            name=name.path,
            description=found.get("DESCRIPTION", ""),
            risk=found.get("RISK"),
            inputs=found.get("INPUT", ()),
            outputs=found.get("OUTPUT", ()),
            side_effects=found.get("SIDE_EFFECT", ()),
        )

    def _risk(self) -> str:
        """risk = "RISK" word"""
        self.refuse("{", "`RISK { ... }`")
        return self._one_of("risk", RISKS)

    def _field(self) -> Field:
        """field = word ":" type"""
        name = self.word()
        if self.next.kind != ":":
            self.refuse_word(self.last)
            self.refuse("IN", "a field without a type")
        self.expect(":", hint="a field is written `name: Type`")
        return Field(name.at, name.path, self._one_of("type", TYPES))

    def _policy(self) -> syntax.Policy:
        """policy = "POLICY" "{" { "DEFAULT" ( "ALLOW" | "DENY" ) | rule } "}" """
        at, default, rules = self.last.at, None, []
        for _ in self.items():
            if self.next.kind != "DEFAULT":
                rules.append(self._rule())
            elif default is None:
                at = self.advance().at
                default = self.expect("ALLOW", "DENY").kind
            else:
                raise self.source.error(self.next.at, "`DEFAULT` appears twice", "keep one")
        return syntax.Policy(at, default or "DENY", tuple(rules))

    def _rule(self) -> syntax.Rule:
        """rule = ( "NEVER" | "DENY" | "ALLOW" | "REQUIRE" "APPROVAL" "FOR" ) ( word | "*" ) [ guard ]"""
        first = self.expect("NEVER", "DENY", "ALLOW", "REQUIRE", "DEFAULT")
        effect = first.kind
        if effect == "NEVER" and self.next.text == "SEND":
            raise self.unsupported(first.at, "`NEVER SEND`")
        if effect == "REQUIRE":
            self.expect("APPROVAL")
            self.expect("FOR")
            effect = "REQUIRE APPROVAL"
        tool = Name(self.last.at, "*") if self.accept("*") else self.word()
        condition = self._after("WHEN", "IF")
        text = self.source.text[first.offset : self.last.offset + len(self.last.text)]
        return syntax.Rule(first.at, effect, tool, condition, " ".join(text.split()))

    def _plan(self) -> syntax.Plan:
        """plan = "PLAN" word [ "WHEN" expression ] "{" { "STEP" word block } "}" """
        name, condition = self.word(), self._after("WHEN")
        statements: list[Statement] = []
        for _ in self.items():
            self.refuse_word(self.next)
            self.expect("STEP", hint="statements go inside `STEP name { ... }`")
            self.refuse("number", "a numbered `STEP`")
            self.word()
            statements.extend(self._block().statements)
        return syntax.Plan(name.at, name.path, condition, Block(tuple(statements)))

    def _block(self) -> Block:
        """block = "{" { statement } "}" """
        return Block(self._braced(self._statement))

    def _branch(self) -> Block:
        """branch = block | statement"""
        return self._block() if self.next.kind == "{" else Block((self._statement(),))

    def _statement(self) -> Statement:
        """statement = call | set | if | foreach | loop | reason | delegate"""
        rules: dict[str, Callable[[Position], Statement]] = {
            "SET": self._set,
            "IF": self._if,
            "FOREACH": self._foreach,
            "LOOP": self._loop,
            "REASON": self._reason,
            "DELEGATE": self._delegate,
        }
        with self.nested():
            if self.next.kind == "name":
                return self._call()
            if self.next.kind not in rules:
                raise self.unexpected("a statement", f"write a tool call, or one of {', '.join(rules)}")
            token = self.advance()
            return rules[token.kind](token.at)

    def _call(self) -> syntax.Call:
        """call = word "(" { word "=" expression } ")" """
        tool = self.path()
        if self.next.kind != "(":
            self.refuse_word(self.last)
            raise self.unexpected(
                f"`(` after `{tool.path}`",
                "call with `tool(name=value)`, assign with `SET path = value`; keywords are upper case",
            )
        arguments = []
        for _ in self.items("(", ")"):
            at = self.next.at
            if self.next.kind in _VALUE_STARTS or "." in self.next.text:
                raise self.unsupported(at, "a positional argument")
            name = self.word()
            if self.next.kind not in ("=", ":", "==", "end"):
                raise self.unsupported(at, "a positional argument")
            self.expect("=", hint="arguments are named: `tool(name=value)`")
            arguments.append(Binding(name, self.expression()))
        self._distinct("argument", ((name.at, name.path) for name, _ in arguments))
        return syntax.Call(tool.at, tool.path, tuple(arguments))

    def _set(self, at: Position) -> syntax.Set:
        """set = "SET" path "=" expression"""
        target = self.path()
        self.expect("=")
        return syntax.Set(at, target, self.expression())

    def _if(self, at: Position) -> syntax.If:
        """if = "IF" expression "THEN" branch [ "ELSE" branch ]"""
        condition = self.expression()
        self.expect("THEN")
        then = self._branch()
        return syntax.If(at, condition, then, self._branch() if self.accept("ELSE") else Block())

    def _foreach(self, at: Position) -> syntax.ForEach:
        """foreach = "FOREACH" word "IN" expression [ "MAX" count ] block"""
        variable = self.word()
        self.expect("IN")
        items = self.expression()
        limit = self.count() if self.accept("MAX") else None
        return syntax.ForEach(at, variable, items, limit, self._block())

    def _loop(self, at: Position) -> syntax.Loop:
        """loop = "LOOP" [ "UNTIL" expression ] "MAX" count block"""
        until = self._after("UNTIL")
        self.expect("MAX", hint="every loop has a bound: `LOOP UNTIL done MAX 10 { ... }`")
        return syntax.Loop(at, until, self.count(), self._block())

    def _reason(self, at: Position) -> syntax.Reason:
        """reason = "REASON" [ string ] "{" { "TASK" string | "USING" paths | "PRODUCE" products } "}" """
        title = self._string() if self.next.kind == "string" else ""
        found = self._sections(
            {
                "TASK": self._string,
                "USING": lambda: self._braced(self.path),
                "PRODUCE": lambda: self._fields(self._product_field),
            }
        )
        if not found.get("PRODUCE"):
            raise self.source.error(at, "`REASON` produces nothing", "add `PRODUCE { name: Type }`")
        task = "\n".join(filter(None, (title, found.get("TASK"))))
        return syntax.Reason(at, task, found.get("USING", ()), found["PRODUCE"])

    def _product_field(self) -> Field:
        """product = field [ "IN" "[" { constant } "]" ] [ "DEFAULT" constant ]"""
        field = self._field()

        def typed() -> Any:
            at, data = self.next.at, self.constant()
            if not TYPES[str(field.type)](data):
                raise self.source.error(
                    at, f"this value is not of type {field.type}", f"`{field.name}` is declared {field.type}"
                )
            return data

        choices = tuple([typed() for _ in self.items("[", "]")]) if self.accept("IN") else None
        if choices == ():
            raise self.source.error(self.last.at, "`IN` lists no value", "list the allowed answers")
        default = typed() if self.accept("DEFAULT") else None
        return Field(field.at, field.name, field.type, choices, default)

    def _delegate(self, at: Position) -> syntax.Delegate:
        """delegate = "DELEGATE" word "{" { file | task | input | expect | grant | ticks | depth } "}" """
        name = self.word()
        found = self._sections(
            {
                "AGENT": self._string,
                "TASK": self._string,
                "INPUT": lambda: self._braced(self._input),
                "EXPECT": lambda: self._fields(self._expected),
                "GRANT": lambda: self._braced(self.word),
                "MAX_TICKS": self.count,
                "MAX_DEPTH": self.count,
            }
        )
        if "AGENT" not in found:
            raise self.source.error(at, "`DELEGATE` names no file", 'add `AGENT "child.agent"`')
        inputs = found.get("INPUT", ())
        self._distinct("input", ((path.at, path.path) for path, _ in inputs))
        return syntax.Delegate(
            at=at,
            name=name.path,
            file=found["AGENT"],
            task=found.get("TASK", ""),
            inputs=inputs,
            expect=found.get("EXPECT", ()),
            grant=found.get("GRANT", ()),
            max_ticks=found.get("MAX_TICKS", 1),
            max_depth=found.get("MAX_DEPTH"),
        )

    def _input(self) -> Binding:
        """input = path [ ( "=" | ":" ) expression ]"""
        name = self.path()
        return Binding(name, self._after("=", ":") or name)

    def _expected(self) -> Field:
        """expected = path [ ":" type ]"""
        name = self.path()
        return Field(name.at, name.path, self._one_of("type", TYPES) if self.accept(":") else None)

    def _sections(
        self,
        rules: dict[str, Callable[[], Any]],
        repeatable: tuple[str, ...] = (),
        refused: dict[str, str] | None = None,
    ) -> dict[str, Any]:
        """Keyword-led sections in braces, in any order. A repeatable one gives a list."""
        found: dict[str, Any] = {keyword: [] for keyword in repeatable}
        for _ in self.items():
            self.refuse_word(self.next)
            for kind, construct in (refused or {}).items():
                self.refuse(kind, construct)
            token = self.expect(*rules)
            if token.kind in repeatable:
                found[token.kind].append(rules[token.kind]())
            elif token.kind in found:
                raise self.source.error(token.at, f"`{token.kind}` appears twice", "merge the two")
            else:
                found[token.kind] = rules[token.kind]()
        return found

    def _braced(self, item: Callable[[], T]) -> tuple[T, ...]:
        return tuple([item() for _ in self.items()])

    def _fields(self, item: Callable[[], Field]) -> tuple[Field, ...]:
        fields = self._braced(item)
        self._distinct("field", ((field.at, field.name) for field in fields))
        return fields

    def _after(self, *keywords: str) -> Expression | None:
        return self.expression() if self.accept(*keywords) else None

    def _string(self) -> str:
        return str(self.expect("string").data)

    def _one_of(self, what: str, known: Iterable[str]) -> str:
        name: Name = self.path()
        if name.path not in known:
            hint = suggest(name.path, known, f"write one of {', '.join(known)}")
            raise self.source.error(name.at, f"unknown {what} `{name.path}`", hint)
        return name.path

    def _distinct(self, what: str, names: Iterable[tuple[Position, str]]) -> None:
        seen: dict[str, Position] = {}
        for at, name in names:
            if seen.setdefault(name, at) != at:
                raise self.source.error(
                    at, f"{what} `{name}` appears twice", f"the first is on line {seen[name].line}"
                )
