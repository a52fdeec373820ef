"""How the web application's files are served."""

from pathlib import Path

import pytest


def test_the_page_may_run_only_this_servers_scripts(server):
    policy = server.http.get("/").headers["content-security-policy"]
    assert "default-src 'none'; script-src 'self';" in policy
    assert "unsafe" not in policy


def test_a_script_is_checked_on_each_use_and_sent_only_if_changed(server):
    first = server.http.get("/web/scripts/main.js")
    assert first.headers["cache-control"] == "no-cache"
    again = server.http.get("/web/scripts/main.js", headers={"If-None-Match": first.headers["etag"]})
    assert again.status_code == 304


@pytest.mark.parametrize("path", ["absent.js", "scripts", "%2e%2e/server.py", "a%00b", "a" * 300])
def test_nothing_else_is_served(server, path):
    assert server.http.get(f"/web/{path}").status_code == 404


def test_the_example_is_the_repositorys(server):
    example = Path(__file__).parents[2] / "examples" / "blues.mid"
    assert server.http.get("/web/example.mid").content == example.read_bytes()
