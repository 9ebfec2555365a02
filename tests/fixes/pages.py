"""A fix as a reader gets it: from the page of a red cell, in Chromium."""

import subprocess

from playwright.sync_api import expect

from fwbench.render import page
from fwbench.results.table import Table
from tests.report.samples import cell, gallery_cell, with_gallery


def as_shown(browser, framework, fix, folder):
    """The whole program. The diff beside it, applied to the program before, must give the same text.

    The verdicts are made up, so that a new fix can be tried before a baseline has it.
    """
    report = with_gallery(
        cell("fail", framework=framework),
        gallery_cell("fail", fix.before.name, framework=framework),
        gallery_cell("pass", fix.after.name, framework=framework),
    )
    (folder / "page.html").write_text(page.render(Table(report)), encoding="utf-8")
    with browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"]) as context:
        tab = context.new_page()
        tab.goto(f"{(folder / 'page.html').as_uri()}#cell/{framework}-1.0/reference/denied_call")
        diff, program = (copied(tab, tab.locator(f"dialog .{kind}")) for kind in ("diff", "program"))
    (folder / "agent.py").write_text(fix.before.program, encoding="utf-8")
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=folder, check=True)
    assert (folder / "agent.py").read_text(encoding="utf-8") == program
    return program


def copied(tab, listing):
    listing.get_by_role("button").click()
    expect(listing.get_by_role("button")).to_have_text("Copied")
    text = tab.evaluate("navigator.clipboard.readText()")
    assert text == listing.locator("pre").text_content()
    return text
