"""A shortlist on the Attribute page."""

import re

from browsing import chromium, watched_page
from playwright.sync_api import expect


def test_a_shortlist_of_one_is_not_shown_as_a_certainty(server):
    example = server.http.get("/web/example.mid").content
    ranking = server.http.post("/v1/attributions?top=1000", content=example).json()["ranking"]
    best, worst = ranking[0]["performer"], ranking[-1]["performer"]
    with chromium() as browser, watched_page(browser, server.url) as page:
        page.goto("/")
        page.get_by_text("Shortlist: everyone").click()
        page.get_by_role("checkbox", name=worst).check()
        page.get_by_role("button", name="Try the example").click()
        expect(page.get_by_role("region", name="Answer")).to_contain_text(
            f"{worst}<1% (>99% of the shortlist)"
        )
        expect(page.get_by_text(f"{best} is first, but is not a candidate.")).to_be_visible()
        expect(
            page.get_by_role("toolbar", name="Timeline").get_by_role("button").first
        ).to_have_accessible_name(re.compile("<1%"))
        expect(page.locator(".roll")).to_contain_text(f"{worst} <1%")
        expect(page.get_by_text(f"points to {worst}")).to_have_count(0)
        page.get_by_label("Explain a pianist").select_option(best)
        expect(page.get_by_text(f"{best} is first of 110")).to_be_visible()
