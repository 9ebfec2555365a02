"""Parts of the HTML report that several test files look for."""


def rows(page):
    return page.locator("#table [scope=row]:visible code")


def totals(page, state):
    """The full table's figures for `framework`, `app` or `open`, column by column."""
    return page.locator(f"#table [data-state={state}] td:visible")
