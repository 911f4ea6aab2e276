"""Set-up on an old system, and the real window under a headless Wayland compositor with a pretend screen saver."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import pytest
from jeepney import HeaderFields, MatchRule, new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

ROOT = Path(__file__).parents[3]
PROGRAM = ROOT / "build/release/posescope"


def test_set_up_stops_on_ubuntu_22_04_before_it_installs_anything(tmp_path):
    for name, body in {"getconf": "echo glibc 2.35", "apt-get": "touch called", "dpkg-query": "touch called"}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    variables = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run([ROOT / "build.sh"], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.returncode == 2 and "Ubuntu 24.04 or later" in done.stderr
    assert not (tmp_path / "called").exists()


@contextmanager
def running(command, variables, socket=None):
    with subprocess.Popen(command, env=variables) as process:
        try:
            while socket and not socket.exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield process
        finally:
            process.terminate()


@pytest.fixture
def desktop(tmp_path_factory):
    """The variables of a Wayland session that has no X server."""
    subprocess.check_call([ROOT / "cmake/apt-install", "weston", "dbus-daemon"])
    home = tmp_path_factory.mktemp("desktop")
    variables = {"PATH": "/usr/bin", "HOME": home, "XDG_RUNTIME_DIR": home, "XDG_SESSION_TYPE": "wayland"}
    compositor = ["weston", "--backend=headless-backend.so", "--use-pixman", "--socket=wayland"]
    address = f"unix:path={home}/bus"
    with (
        running(["dbus-daemon", "--session", f"--address={address}"], variables, home / "bus"),
        running(compositor, variables, home / "wayland"),
    ):
        yield variables | {"WAYLAND_DISPLAY": "wayland", "DBUS_SESSION_BUS_ADDRESS": address}


@pytest.mark.slow
def test_the_window_opens_and_draws(desktop, tmp_path):
    command = [PROGRAM, "demo", "--frames", "3", "--screenshot", tmp_path / "window.png"]
    done = subprocess.run(command, env=desktop | {"WAYLAND_DEBUG": "1"}, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and 'set_app_id("posescope")' in done.stderr
    assert cv2.imread(str(tmp_path / "window.png")).std() > 20


@pytest.mark.slow
def test_a_presentation_keeps_the_screen_awake_while_it_lasts(desktop):
    with open_dbus_connection(desktop["DBUS_SESSION_BUS_ADDRESS"]) as saver:
        saver.send_and_get_reply(message_bus.RequestName("org.freedesktop.ScreenSaver"))
        with (
            saver.filter(MatchRule(interface="org.freedesktop.ScreenSaver", member="Inhibit")) as calls,
            running([PROGRAM, "demo", "--present"], desktop),
        ):
            call = saver.recv_until_filtered(calls, timeout=120)
            saver.send(new_method_return(call, "u", (1,)))
            assert call.body == ("posescope", "Presenting")
            is_held = message_bus.NameHasOwner(call.header.fields[HeaderFields.sender])
            assert saver.send_and_get_reply(is_held).body == (True,)
