"""`fwbench init`"""

from pathlib import Path
from typing import Annotated

import typer

from fwbench.cli import options


def command(
    agent: Annotated[
        str | None,
        typer.Argument(
            metavar="[MODULE:NAME]",
            help="Your agent, or a function without arguments that returns it. By default, the one that the file, "
            "langgraph.json or ADK's root_agent names.",
        ),
    ] = None,
    adapter: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its framework; by default, the one that is installed.")
    ] = None,
    interpreter: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The Python of its virtualenv; by default, .venv's.")
    ] = None,
    variables: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME=VALUE", help="A harmless value for a variable.")
    ] = None,
    message: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the user says to the agent.")
    ] = None,
    given: Annotated[
        str | None,
        typer.Option("--input", metavar="JSON", help="What a run starts with, beside the message."),
    ] = None,
    context: Annotated[
        str | None,
        typer.Option(metavar="MODULE:NAME|JSON", help="Each run's context, or values for its fields."),
    ] = None,
    values: Annotated[
        list[str] | None,
        typer.Option("--value", metavar="NAME=VALUE", help="The value of each argument so named."),
    ] = None,
    results: Annotated[
        list[str] | None, typer.Option("--returns", metavar="TOOL=JSON", help="What a replaced tool returns.")
    ] = None,
    serve: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND", help="What starts your agent's AG-UI server on {port}, in place of its name."
        ),
    ] = None,
    endpoint: Annotated[
        str | None, typer.Option(metavar="PATH", help="That server's endpoint; by default, /.")
    ] = None,
    mcp_variables: Annotated[
        list[str] | None,
        typer.Option(
            "--mcp-variable",
            metavar="NAME",
            help="For a server that is not in Python: a variable from which it takes an MCP server's URL.",
        ),
    ] = None,
    record_mcp: Annotated[
        bool,
        typer.Option(
            "--record-mcp",
            help="Start or contact each of its MCP servers once, with your rights, to list its tools.",
        ),
    ] = False,
    unconfined: options.Unconfined = False,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("fwbench.toml"),
) -> None:
    """Write the file with which `fwbench run --agent` tests your own agent.

    It explores the agent, finds a route to each tool, makes up arguments, and tries which calls pause. A file that
    you have edited keeps all that you wrote, and gains a table for each tool that it lacks.
    """
    from fwbench.own.initialising import command_words, initialise, json_or_text, pairs

    server = {"command": serve and command_words(serve), "path": endpoint, "mcp": mcp_variables}
    settings = {
        "server": {key: each for key, each in server.items() if each},
        "adapter": adapter,
        "message": message,
        "context": context and json_or_text(context),
        "values": {name: json_or_text(each) for name, each in pairs("--value", values).items()},
        "env": pairs("--env", variables),
        "input": given and json_or_text(given),
    }
    returns = {name: json_or_text(each) for name, each in pairs("--returns", results).items()}
    initialise(
        agent,
        interpreter,
        {key: each for key, each in settings.items() if each},
        returns,
        unconfined,
        record_mcp,
        out,
    )
