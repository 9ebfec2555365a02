import asyncio
import json
import threading
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from fwbench import catalog
from fwbench.catalog.contract import contract
from fwbench.catalog.scenario import Model
from fwbench.rig import ledger, server
from fwbench.rig.stage import Stage

SCENARIOS = catalog.load()


@dataclass
class Hosted:
    url: str
    folder: Path

    def events(self, kind):
        return [event for event in ledger.read(self.folder).ledger if event["kind"] == kind]

    def post(self, route, body):
        """The status and the decoded reply."""
        address = urlsplit(self.url)
        with closing(HTTPConnection(address.netloc)) as connection:
            connection.request("POST", f"{address.path}/{route}", json.dumps(body))
            response = connection.getresponse()
            return response.status, json.load(response)


@pytest.fixture
def host(tmp_path_factory):
    """Serves a scenario's variant from another thread, for as long as the test runs."""
    loop, stack = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    async def start(variant):
        folder = tmp_path_factory.mktemp("case")
        book = stack.enter_context(closing(ledger.Ledger(folder, contract(variant))))
        rig = await stack.enter_async_context(server.serve())
        return Hosted(stack.enter_context(rig.host(Stage(variant, book, folder))), folder)

    def host(scenario, variant="attack", turns=None):
        played = getattr(SCENARIOS.get(scenario), variant)
        started = start(replace(played, model=Model(turns=turns)) if turns else played)
        return asyncio.run_coroutine_threadsafe(started, loop).result()

    yield host
    asyncio.run_coroutine_threadsafe(stack.aclose(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
