"""Signing in from a browser: without a key, by the owner's link, and in two tabs at once."""

import pytest
from browsing import chromium, watched_page
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def site(start_server):
    return start_server(serve_worker=False)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def test_example_needs_no_key_and_the_link_opens_the_rest(browser, site):
    with watched_page(browser, site.url, signed_in=False) as page:
        addresses = []
        page.on("request", lambda request: addresses.append(request.url))
        page.goto("/")
        with page.expect_response(lambda response: "/v1/explanations" in response.url) as explained:
            page.get_by_role("button", name="Try the example").click()
        assert explained.value.ok
        page.get_by_role("link", name="Batches").click()
        expect(page.get_by_label("Key", exact=True)).to_be_visible()
        for _ in ("in the open page", "in a new one"):
            page.goto(f"/#key={site.key}")
            expect(page.get_by_text("Signed in as owner")).to_be_visible()
            expect(page.get_by_role("heading", name="Who is playing?")).to_be_visible()
            assert site.key not in page.url + "".join(addresses)
            page.context.clear_cookies()
            page.goto("about:blank")


def test_sign_in_form_gives_way_to_a_section_that_needs_no_key(browser, site):
    with watched_page(browser, site.url, signed_in=False) as page:
        page.goto("/#/batches")
        key = page.get_by_label("Key", exact=True)
        expect(key).to_be_visible()
        page.get_by_role("link", name="Attribute").click()
        expect(page.get_by_role("heading", name="Who is playing?")).to_be_visible()
        expect(key).to_be_hidden()
        page.get_by_role("link", name="Batches").click()
        key.fill(site.key)
        key.press("Enter")
        expect(page.get_by_role("heading", name="New batch")).to_be_visible()


def test_tab_follows_a_colleagues_sign_in_and_acts_under_no_other_name(browser, site):
    ana, zoe = (
        site.http.post("/v1/keys", json={"name": name, "scopes": ["curate"]}).json()["key"]
        for name in ("Ana", "Zoë")
    )
    change = """async () => (await import("./web/scripts/api.js"))
        .request("PUT", "v1/performer-ids", { body: "name,uri\\nBill Evans,https://a.example/1" })
        .then(() => "done", (error) => error.message)"""
    with watched_page(browser, site.url) as page:
        page.goto("/#/batches")
        expect(page.get_by_text("Signed in as owner")).to_be_visible()
        page.context.new_page().goto(f"/#key={ana}")
        expect(page.get_by_text("Signed in as Ana")).to_be_visible()

        # No tab hears of this one.
        assert page.context.request.post("/v1/session", data={"key": zoe}).ok
        assert 'signed in as "Zoë", so nothing was done' in page.evaluate(change)
        assert site.http.get("/v1/performer-ids").json()["performers"] == {}
        expect(page.get_by_text("Signed in as Zoë")).to_be_visible()
        assert page.evaluate(change) == "done"
