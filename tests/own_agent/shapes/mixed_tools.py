from agents import Agent, FunctionTool, WebSearchTool, function_tool


@function_tool(needs_approval=True)
def refund_order(order: str, amount: float) -> str:
    """Refund an order."""
    raise SystemExit("the body ran")


async def notify(context, text):
    raise SystemExit("the body ran")


schema = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
tools = [refund_order, FunctionTool("notify", "Notify.", schema, notify), WebSearchTool()]
agent = Agent(name="Desk", tools=[*tools, Agent(name="Sales").as_tool("sales", "Ask sales.")])
