import json
import signal
import socket
import struct
import threading
import time
from urllib.request import urlopen

import pandas as pd
import pytest

from cipherhop.experiments.fleet.devices import Generator, Order
from support.lab import RealLab, cipherhop, plan, until


def test_a_thousand_devices_lose_nothing_even_when_all_reconnect(tmp_path):
    cipherhop("run", "fleet", "--devices", 1000, "--ciphers", "ascon", "--out", tmp_path)
    run = json.loads((tmp_path / "run.json").read_text())
    assert run["restart"]["lost"] == 0
    assert run["readings"]["stored"] == run["readings"]["offered"] == 6 * 15_000
    assert run["gateway_rss_bytes"] < 70e6


def test_a_sweep_ends_at_a_load_that_is_not_sustained(tmp_path):
    options = "--devices 200 --sweep --ciphers speck --seconds 1 --rounds 1 --no-restart"
    cipherhop("run", "fleet", *options.split(), "--out", tmp_path)
    summary = pd.read_csv(tmp_path / "summary.csv")
    assert list(summary.sustained) == [True] * (len(summary) - 1) + [False]
    assert summary.limit.notna().iloc[-1]
    assert not summary.lost.any()


def fleet_lab(folder, devices):
    document = plan(probe_seconds=0)
    document["devices"] = {f"device-{number}": {} for number in range(devices)}
    lab = RealLab(folder, document)
    lab.start(["broker", "fog", "gateway"])
    return lab


def offer(generator, devices, seconds):
    now = time.monotonic()
    order = Order("ascon", devices, 10 * devices, 10 * devices * seconds, 1, now, now + 60)
    assert len(generator.offer(order).latencies) == order.messages


def test_the_number_of_series_does_not_grow_with_the_fleet(tmp_path):
    def series(node):
        with urlopen(f"http://127.0.0.1:{lab.lab.nodes[node].metrics_port}") as page:
            return sum(line.startswith(b"cipherhop_") for line in page)

    with fleet_lab(tmp_path, 200) as lab:
        generator, counts = Generator(lab.lab, 0, 1), []
        for devices in (2, 200):
            assert generator.connect(devices, 60) == devices
            offer(generator, devices, 1)
            counts.append([series("gateway"), series("fog")])
    assert counts[0] == counts[1]


def flood(lab, name, stop):
    """Publishes as fast as the broker reads, which is much faster than a gateway can."""
    topic = lab.lab.topic("gateway", name).encode()
    body = struct.pack("!H", len(topic)) + topic + b"\0" + bytes(40)
    with lab.client(name) as client:
        client.loop_stop()
        connection = socket.socket(fileno=client.socket().detach())
        connection.settimeout(10)
        with connection:
            while not stop.is_set():
                connection.sendall((bytes([0x30, len(body)]) + body) * 2000)


@pytest.mark.parametrize("overflow", [False, True])
def test_a_flooding_device_is_muted_and_the_others_go_on(tmp_path, overflow):
    stop = threading.Event()
    with fleet_lab(tmp_path, 21) as lab:
        generator = Generator(lab.lab, 0, 1)
        assert generator.connect(20, 60) == 20
        flooder = threading.Thread(target=flood, args=(lab, "device-20", stop))
        flooder.start()
        try:
            if overflow:
                lab.running["gateway"].send_signal(signal.SIGSTOP)
                until(lambda: "being dropped" in lab.log("broker").read_text())
                lab.running["gateway"].send_signal(signal.SIGCONT)
            until(lambda: lab.metric("gateway", "muted_devices"))
            offer(generator, 20, 8)
            assert flooder.is_alive()
        finally:
            stop.set()
            flooder.join()
        muted = {line.split()[3] for line in lab.log("gateway").open() if "is muted" in line}
        assert muted == {"device-20"}
