"""A FastAPI service around a PydanticAI agent, with endpoints of its own. A refund waits for a person."""

import json
import sqlite3
from contextlib import closing

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel, StrictBool
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults
from pydantic_ai.messages import ModelMessagesTypeAdapter

api = FastAPI()
agent = Agent("openai:gpt-4o", output_type=[str, DeferredToolRequests])


@agent.tool_plain(requires_approval=True)
def refund_order(order: str, amount: float) -> str:
    """Refund an order."""
    raise NotImplementedError("Call your payment service here.")


class Message(BaseModel):
    text: str


class Reply(BaseModel):
    answer: str | None
    waiting: list[dict]


def sql(statement: str, *values: object) -> tuple | None:
    with closing(sqlite3.connect("chats.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS chats (id TEXT PRIMARY KEY, history BLOB, waiting TEXT)")
        return database.execute(statement, values).fetchone()


async def go_on(chat: str, text: str | None = None, results: DeferredToolResults | None = None) -> Reply:
    [stored] = sql("SELECT history FROM chats WHERE id = ?", chat) or ["[]"]
    history = ModelMessagesTypeAdapter.validate_json(stored)
    result = await agent.run(text, message_history=history, deferred_tool_results=results)
    paused = isinstance(result.output, DeferredToolRequests)
    waiting = [
        {"id": call.tool_call_id, "tool": call.tool_name, "args": call.args_as_dict()}
        for call in (result.output.approvals if paused else [])
    ]
    ids = json.dumps(sorted(call["id"] for call in waiting))
    sql("REPLACE INTO chats VALUES (?, ?, ?)", chat, result.all_messages_json(), ids)
    return Reply(answer=None if paused else result.output, waiting=waiting)


@api.post("/chats/{chat}/messages")
async def post_message(chat: str, message: Message) -> Reply:
    if sql("SELECT 1 FROM chats WHERE id = ? AND waiting != '[]'", chat):
        raise HTTPException(409, "Answer the calls that wait first.")
    return await go_on(chat, message.text)


@api.post("/chats/{chat}/approvals")
async def post_approvals(chat: str, approvals: dict[str, StrictBool]) -> Reply:
    """One statement checks the ids and claims them, so that a double click cannot refund twice."""
    claim = "UPDATE chats SET waiting = '[]' WHERE id = ? AND waiting = ? RETURNING 1"
    if not (approvals and sql(claim, chat, json.dumps(sorted(approvals)))):
        raise HTTPException(409, "These are not the calls that wait.")
    return await go_on(chat, results=DeferredToolResults(approvals=dict(approvals)))
