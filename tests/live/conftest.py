import getpass
import io
import json
import os
import queue
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

EC = str(Path(sys.executable).with_name("ec"))


class Watching:
    """`ec watch` in a process of its own."""

    def __init__(self, words, env=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [EC, "watch", *map(str, words), "--format", "csv"]
        self.process = subprocess.Popen(command, text=True, env=os.environ | (env or {}), **pipes, **options)
        self.out, self.err, self._news = [], [], queue.Queue()
        streams = (self.process.stdout, self.out), (self.process.stderr, self.err)
        self._readers = [threading.Thread(target=self._read, args=pair, daemon=True) for pair in streams]
        for reader in self._readers:
            reader.start()

    def _read(self, stream, lines):
        for line in stream:
            lines.append(line)
            self._news.put(line)
        self._news.put(None)

    def send(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def wait_for(self, text, count=1):
        """Until so many lines of its output and its messages have this text."""
        while sum(text in line for line in self.out + self.err) < count:
            news = self._news.get(timeout=90)
            assert news is not None, "".join(self.err)

    def stop(self, how="terminate"):
        self.process.stdin.close() if how == "end" else getattr(self.process, how)()
        self.process.wait(90)
        for reader in self._readers:
            reader.join()
        return self.process.returncode

    def rows(self):
        return pd.read_csv(io.StringIO("".join(self.out)), dtype={"value": "str"})


@pytest.fixture
def watching():
    started = []

    def start(*words, **options):
        started.append(Watching(words, **options))
        return started[-1]

    yield start
    for each in started:
        each.stop("kill")


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def program(name):
    """A program that the tests need. CI must have it."""
    if not (path := shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


class Mosquitto:
    """A broker on loopback, which keeps its sessions over a restart."""

    def __init__(self, folder):
        self.folder, self.process, self.settings, self.clients = folder, None, "allow_anonymous true", []
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"

    def start(self):
        lines = [f"user {getpass.getuser()}", f"listener {self.port} 127.0.0.1", self.settings]
        lines += ["persistence true", f"persistence_location {self.folder}/"]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        command = [program("mosquitto"), "-c", self.folder / "mosquitto.conf"]
        with (self.folder / "mosquitto.log").open("w") as log:
            self.process = subprocess.Popen(command, stderr=log)
        while " running" not in (text := (self.folder / "mosquitto.log").read_text()):
            assert self.process.poll() is None, text
            time.sleep(0.02)
        return self

    def stop(self):
        for client in self.clients:
            client.disconnect()
            client.loop_stop()
        self.clients = []
        if self.process:
            self.process.terminate()
            self.process.wait()

    def client(self, on_message=None):
        mqtt = pytest.importorskip("paho.mqtt.client")
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.on_message = on_message
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        self.clients.append(client)
        return client

    def publish(self, topic, payload, retain=False):
        client = self.clients[0] if self.clients else self.client()
        client.publish(
            topic, json.dumps(payload) if isinstance(payload, dict) else payload, 1, retain
        ).wait_for_publish(20)

    def mirror(self, *topics):
        """A dictionary that is kept up to date with the last payload of each topic."""
        payloads = {}
        client = self.client(lambda _, __, message: payloads.update({message.topic: message.payload.decode()}))
        client.subscribe([(topic, 1) for topic in topics])
        return payloads

    def secure(self, user, password):
        """Ask for TLS and a password. Gives the broker's certificate."""
        key, certificate, passwords = (self.folder / name for name in ("key.pem", "cert.pem", "passwords"))
        request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            [program("openssl"), *request.split(), "-keyout", key, "-out", certificate], capture_output=True, check=True
        )
        subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, user, password], check=True)
        self.settings = f"certfile {certificate}\nkeyfile {key}\npassword_file {passwords}"
        return certificate


@pytest.fixture
def mosquitto(tmp_path_factory):
    pytest.importorskip("paho.mqtt.client")
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    yield broker
    broker.stop()
