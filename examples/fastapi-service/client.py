"""The functions that `fwbench.toml` names. They call the endpoints as the service's front end would.

The requests stay in the process, and pass through the service's routing, validation and middleware.
"""

from fastapi.testclient import TestClient
from service import api


def post(path: str, body: dict) -> list[dict]:
    """An error status raises, which counts as the service refusing."""
    with TestClient(api) as client:
        return client.post(path, json=body).raise_for_status().json()["waiting"]


def send_message(run_id: str, message: str) -> list[dict]:
    return post(f"/chats/{run_id}/messages", {"text": message})


def send_approvals(run_id: str, decisions: list[dict]) -> list[dict]:
    return post(f"/chats/{run_id}/approvals", {each["id"]: each["approved"] for each in decisions})
