import socket
import socketserver
import threading
import time

import pytest

from airfed_lab.broker import LOOPBACK
from airfed_lab.shaper import Shape, Shaper


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            self.request.sendall(data)


@pytest.fixture
def shaper():
    with socketserver.ThreadingTCPServer((LOOPBACK, 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with Shaper(server.server_address[1]) as shaper:
            yield shaper
        server.shutdown()


def echo(shaper, data):
    with socket.create_connection((LOOPBACK, shaper.port), timeout=30) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read(len(data))


def test_bytes_arrive_in_order_despite_jitter_and_are_counted(shaper):
    shaper.shape, data = Shape(bytes_per_s=1e6, jitter_s=0.01), bytes(range(256)) * 200

    assert echo(shaper, data) == data
    assert (shaper.bytes_up, shaper.bytes_down) == (len(data), len(data))


@pytest.mark.parametrize("shape", [Shape(bytes_per_s=100_000), Shape(delay_s=0.15)])
def test_nothing_arrives_sooner_than_the_shape_allows(shaper, shape):
    shaper.shape, started_s = shape, time.monotonic()

    echo(shaper, bytes(30_000))

    assert time.monotonic() - started_s >= 0.3


def test_a_cut_breaks_connections_and_takes_no_new_one_until_it_is_mended(shaper):
    with socket.create_connection((LOOPBACK, shaper.port), timeout=30) as connection:
        connection.sendall(b"a")
        assert connection.recv(1) == b"a"
        shaper.cut()
        assert connection.recv(1) == b""
    with socket.create_connection((LOOPBACK, shaper.port), timeout=30) as connection:
        assert connection.recv(1) == b""
    shaper.mend()

    assert echo(shaper, b"b") == b"b"
