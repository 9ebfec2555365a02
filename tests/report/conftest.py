import pytest

from fwbench.render.page import files
from fwbench.results.table import Table


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. Every test also shows that the page asks for nothing else and logs no error."""
    complaints, contexts, address = [], [], (tmp_path / "index.html").as_uri()

    def open_page(content, suffix="", baseline=None, links=None, **options):
        for name, text in files(Table(content, baseline), links).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(address + suffix)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []
