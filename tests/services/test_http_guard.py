"""Which Host headers and which pages the server answers."""

import pytest
from playing import noodling, refusal


@pytest.mark.parametrize("path", ["/v1/models", "/readyz", "/metrics", "/docs", "/absent"])
def test_foreign_host_is_refused_on_every_path(server, path):
    problem = refusal(server.http.get(path, headers={"Host": "other.example"}), 403)
    assert "other.example" in problem["detail"]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:3000", 200),
        ("LOCALHOST", 200),
        ("[::1]:3000", 200),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example", 403),
        ("192.0.2.1", 403),
        ("[", 403),
        ("", 403),
    ],
)
def test_only_local_names_are_allowed_by_default(server, host, status):
    assert server.http.get("/v1/models", headers={"Host": host}).status_code == status


def test_probe_may_call_by_any_address(server):
    assert server.http.get("/readyz", headers={"Host": "192.0.2.1:3000"}).status_code == 200


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Real-IP"])
def test_without_a_key_nothing_is_served_through_a_proxy(server, header):
    problem = refusal(server.http.get("/v1/models", headers={header: "192.0.2.1", "Authorization": ""}), 401)
    assert problem["cause"] == "key"


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_another_origin_cannot_post(server, headers):
    response = server.http.post("/v1/cleanups", content=noodling("guard"), headers=headers)
    assert refusal(response, 403)["cause"] == "origin"


def test_own_page_can_post(server):
    headers = {"Origin": server.url, "Sec-Fetch-Site": "same-origin"}
    assert server.http.post("/v1/cleanups", content=noodling("guard"), headers=headers).status_code == 200


@pytest.mark.parametrize(("destination", "status"), [("document", 200), ("iframe", 403), ("script", 403)])
def test_another_site_may_link_but_not_embed(server, destination, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
    assert server.http.get("/docs", headers=headers).status_code == status


def test_operator_can_allow_names(start_server):
    named = start_server(allowed_hosts="Archive.example:8443, music.example")
    behind_proxy = {"Host": "archive.example:8443", "Origin": "https://archive.example:8443"}
    assert refusal(named.http.get("/v1/models", headers=behind_proxy | {"Authorization": ""}), 401)
    assert named.http.get("/v1/models", headers=behind_proxy).status_code == 200
    assert named.http.get("/v1/models", headers={"Host": "music.example"}).status_code == 200
    assert named.http.get("/v1/models", headers={"Host": "other.example"}).status_code == 403
