"""Parts of the HTML report that several test files look for."""


def rows(page):
    return page.locator("#table [scope=row]:visible code")
