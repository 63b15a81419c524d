import pytest


@pytest.fixture
def opened(browser):
    """Opens a page, and fails on any error in it or any request that it makes."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or faults.append(request.url)
    )
    yield lambda path: page.goto(path.as_uri()) and page
    page.close()
    assert not faults
