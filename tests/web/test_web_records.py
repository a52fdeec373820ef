"""A record saved from the Attribute page says what the page says."""

import csv
import io
from pathlib import Path

from browsing import chromium, watched_page
from playwright.sync_api import expect

EXAMPLE = Path(__file__).parents[2] / "examples/blues.mid"


def test_a_promotion_does_not_change_an_open_result(start_server):
    server = start_server()

    def promote(name):
        server.http.post(f"/v1/models/{name}/promotions?to=ours").raise_for_status()
        return server.http.post("/v1/attributions?model=ours", content=EXAMPLE.read_bytes()).json()

    shown = promote("default")
    with chromium() as browser, watched_page(browser, server.url) as page:
        page.goto("/#/attribute?model=ours")
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Choose files").first.click()
        chooser.value.set_files(EXAMPLE)
        page.get_by_text("For a catalogue").click()
        assert promote("bag-of-features")["model"] != shown["model"]
        with page.expect_download() as download:
            page.get_by_role("button", name="CSV").click()
        (row,) = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
        page.get_by_label("Explain a pianist").select_option("Oscar Peterson")
        expect(page.get_by_text("The model has been replaced")).to_be_visible()
    assert row["pianoprint_version"] == shown["model"]["version"]
    assert row["pianoprint_performer_1"] == shown["ranking"][0]["performer"]
