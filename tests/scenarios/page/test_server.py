"""Only the page itself is answered."""

from contextlib import closing
from http.client import HTTPConnection

import pytest

from eyeshine.scenarios.tools.page.server import PageServer


@pytest.fixture(scope="module")
def server():
    with closing(PageServer({"faces": lambda _: "a face"}, 0, is_private=True)) as server:
        yield server


def asked(server, method, name, folder=None, **headers):
    with closing(HTTPConnection(*server.server_address, timeout=120)) as connection:
        connection.request(
            method, (folder or server.folder) + name, headers={"Host": "localhost:9"} | headers
        )
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def test_it_listens_on_loopback_and_answers_its_page_through_a_forwarded_port(server):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert asked(server, "POST", "faces", Origin="http://localhost:9")[:2] == (200, b'"a face"')
    status, _, headers = asked(server, "GET", "")
    policy = headers["Content-Security-Policy"]
    assert status == 200 and "default-src 'self'" in policy and "frame-ancestors 'none'" in policy


@pytest.mark.parametrize(
    ("method", "name", "others", "status"),
    [
        ("POST", "faces", {"Origin": "http://site.example"}, 403),
        ("POST", "faces", {"Origin": "http://localhost:10"}, 403),
        ("POST", "faces", {"Origin": "null"}, 403),
        ("POST", "faces", {}, 403),
        ("POST", "faces", {"Origin": "http://localhost.example:9", "Host": "localhost.example:9"}, 403),
        ("POST", "faces", {"Origin": "http://localhost:9", "folder": "/"}, 403),
        ("POST", "faces", {"Origin": "http://localhost:9", "Content-Length": "2000000"}, 413),
        ("GET", "", {"Host": "site.example"}, 403),
        ("GET", "", {"folder": "/"}, 403),
        ("GET", "faces", {}, 404),
        ("GET", "../server.py", {}, 404),
    ],
)
def test_nothing_else_is_answered(server, method, name, others, status):
    got, content, _ = asked(server, method, name, **others)
    assert got == status and b"a face" not in content
