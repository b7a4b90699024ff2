"""Sensors, against folders laid out as their Linux drivers do it."""

import math
import os
import time

import pytest

from cipherhop.core.errors import UserError
from cipherhop.publisher.sources import SourceSettings, open_source

W1 = "bus/w1/devices/28-00a1/w1_slave"
IIO = "bus/iio/devices/iio:device0"


def w1_slave(millidegrees, scratchpad="72 01 4b 46 7f ff 0e 10 57", crc="YES"):
    return f"{scratchpad} : crc={scratchpad[-2:]} {crc}\n{scratchpad} t={millidegrees}\n"


@pytest.fixture
def sensor(tmp_path):
    opened = []

    def sensor(source, files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        opened.append(open_source(SourceSettings(source, sysfs=str(tmp_path), **options)))
        return opened[-1]

    yield sensor
    for source in opened:
        source.close()


def first_record(source):
    while not (readings := source.read(1)) and not source.skipped:
        time.sleep(source.wait)
    return {name: value for _, name, value in readings}


def test_ds18b20(sensor):
    files = {W1: w1_slave(23125), W1.replace("a1", "b2"): w1_slave(-10062)}
    both = {"temperature.28-00a1": 23.125, "temperature.28-00b2": -10.062}
    assert first_record(sensor("ds18b20", files)) == both
    assert first_record(sensor("ds18b20", files, sensor="28-00b2")) == {"temperature": -10.062}
    named = sensor("ds18b20", files, columns=("in,out",))
    assert first_record(named) == {"in": 23.125, "out": -10.062}


def test_a_true_85_degrees_is_kept(sensor):
    files = {W1: w1_slave(85000, "50 05 4b 46 7f ff 10 10 bd")}
    assert list(first_record(sensor("ds18b20", files)).values()) == [85]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (w1_slave(23125, crc="NO"), "bad CRC"),
        (w1_slave(85000, "50 05 4b 46 7f ff 0c 10 1c"), "power-on value"),
        (w1_slave(0, "00 00 00 00 00 00 00 00 00"), "no answer"),
        (w1_slave(127937), "outside the sensor's range"),
        ("", "garbled answer"),
    ],
)
def test_a_failed_read_is_never_a_value(sensor, text, reason):
    source = sensor("ds18b20", {W1: text})
    assert first_record(source) == {}
    assert list(source.skipped) == [f"failed read: {reason}"]


def test_a_slow_sensor_does_not_block_and_may_come_back(sensor, tmp_path):
    (file := tmp_path / W1).parent.mkdir(parents=True)
    os.mkfifo(file)
    source = sensor("ds18b20", {}, rate=math.inf)
    assert source.read(9) == []
    with file.open("w") as pipe:
        file.unlink()
        pipe.write(w1_slave(1000))
    assert list(first_record(source).values()) == [1]
    assert first_record(source) == {}
    assert list(source.skipped) == ["failed read: No such file or directory"]
    file.write_text(w1_slave(2000))
    while not (readings := source.read(1)):
        time.sleep(source.wait)
    assert readings[0][2] == 2


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"in_voltage_scale": "3.0"}, {}, 750),
        (
            {"in_voltage_scale": "3.0", "in_voltage1_scale": "2", "in_voltage1_offset": "-50"},
            {},
            400,
        ),
        ({"in_voltage_scale": "3.0"}, {"scale": 0.1, "offset": -50}, 25),
        ({}, {"reference_mv": 2048}, 500),
    ],
)
def test_iio(sensor, files, options, expected):
    files = {"name": "mcp3008\n", "in_voltage0_raw": "1\n", "in_voltage1_raw": "250\n", **files}
    files = {f"{IIO}/{name}": text for name, text in files.items()}
    source = sensor("iio", files, sensor="mcp3008", channel="1", **options)
    assert first_record(source) == {"voltage1": expected}


def test_thermal(sensor):
    files = {"class/thermal/thermal_zone0/temp": "48312\n"}
    assert first_record(sensor("thermal", files)) == {"soc_temperature": 48.312}


@pytest.mark.parametrize(
    ("source", "files", "options", "message"),
    [
        ("ds18b20", {}, {}, "w1-gpio"),
        ("ds18b20", {W1: ""}, {"sensor": "28-00a2"}, "did you mean 28-00a1"),
        ("ds18b20", {W1: ""}, {"columns": ("a", "b")}, "one --column for each"),
        ("iio", {}, {}, "no IIO converter"),
        ("iio", {f"{IIO}/in_voltage0_raw": "1"}, {}, "--reference-mv"),
        ("iio", {f"{IIO}/in_voltage0_raw": "1"}, {"channel": "9"}, "unknown channel"),
        ("thermal", {}, {}, "no thermal zone"),
    ],
)
def test_a_sensor_that_cannot_work_is_refused_at_once(sensor, source, files, options, message):
    with pytest.raises(UserError, match=message):
        sensor(source, files, **options)


def test_a_seed_fixes_the_simulation_however_it_is_read():
    def simulate(seed, limit):
        settings = SourceSettings(seed=seed, rate=math.inf, columns=("temperature", "humidity"))
        source = open_source(settings)
        return [reading[1:] for _ in range(100 // limit) for reading in source.read(limit)]

    assert simulate(1, 2) == simulate(1, 100) != simulate(2, 100)
    assert len(simulate(1, 100)) == 100
