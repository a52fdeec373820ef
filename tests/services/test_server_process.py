"""Starting and stopping, and what the process touches."""

import signal
import socket
import time
from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest
from playing import metric, noodling

from pianoprint.errors import InputError
from pianoprint.settings import Settings, read_settings
from pianoprint_services.server import serve


def test_taken_port_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}: Address already in use. Choose another"):
            serve(Settings(port=port))


def test_server_and_its_worker_have_sockets_on_loopback_only(server):
    server.http.post("/v1/attributions", content=noodling("sockets")).raise_for_status()
    process = psutil.Process(server.process.pid)
    sockets = [
        sock for each in (process, *process.children(recursive=True)) for sock in each.net_connections()
    ]
    ends = {end.ip for sock in sockets for end in (sock.laddr, sock.raddr) if end}
    assert ends == {"127.0.0.1"}


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_stopping_finishes_the_request_in_hand_and_leaves_nothing(start_server, stop, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    server = start_server()
    midi = noodling("last")
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.request("POST", "/v1/attributions", headers={"Content-Length": str(len(midi))})
        while not metric(server, "pianoprint_uploads_in_hand"):
            time.sleep(0.01)
        server.process.send_signal(stop)
        time.sleep(0.5)
        connection.send(midi)
        assert connection.getresponse().status == 200
    assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()
    assert list(tmp_path.iterdir()) == []
    assert {path.name for path in server.folder.iterdir()} == {"home", "log"}


def test_settings_survive_the_trip_through_the_environment(monkeypatch, tmp_path):
    settings = Settings(home=tmp_path, port=1234, allowed_hosts=("a.example", "b.example"), max_notes=7)
    for name, value in settings.variables().items():
        monkeypatch.setenv(name, value)
    assert Settings().model_dump() == settings.model_dump()


def test_bad_setting_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("PIANOPRINT_PORT", "eighty")
    with pytest.raises(InputError, match="PIANOPRINT_PORT=eighty"):
        read_settings()
    with pytest.raises(InputError, match="PIANOPRINT_REDIS_URL cannot be used") as error:
        read_settings(port=80, redis_url=":secret@localhost")
    assert "secret" not in str(error.value)


def test_manual_lists_every_setting(request):
    manual = (request.config.rootpath / "docs" / "settings.md").read_text()
    assert [name for name in Settings().variables() if f"`{name}`" not in manual] == []
