import pytest

from tests.support import PATIENCE, chromium, running_app


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="session")
def server():
    """The real app. `server.url` ends in a slash, and `server.log()` is what it has printed."""
    with running_app() as app:
        yield app
        assert "Traceback" not in app.log()


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser, server):
    """Open a path in a new tab of its own context. A script error or a crash fails the test.

    With the path None the tab stays blank, and `page.base` is the app's address.
    """
    pages, errors = [], []

    def open_(path="", *, app=server, **options):
        context = browser.new_context(**{"viewport": {"width": 1366, "height": 800}} | options)
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(str(error)))
        pages.append(page)
        page.base = app.url
        if path is not None:
            page.goto(app.url + path)
        return page

    yield open_
    for page in pages:
        errors += page.get_by_test_id("stException").all_inner_texts()
        page.context.close()
    assert not errors
