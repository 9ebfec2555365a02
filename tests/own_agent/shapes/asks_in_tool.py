import aiosqlite
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.prebuilt import create_react_agent
from langgraph.types import interrupt
from pydantic import BaseModel


class Reply(BaseModel):
    advice: str


async def pay(order: str, amount: float) -> str:
    raise SystemExit("the body ran")


@tool
async def refund_order(order: str, amount: float) -> str:
    """Refund an order."""
    return await pay(order, amount) if interrupt("Refund?") is True else "No."


async def agent():
    saver = AsyncSqliteSaver(await aiosqlite.connect("threads.db"))
    return create_react_agent("openai:gpt-4o", [refund_order], checkpointer=saver, response_format=Reply)
