"""Starts and signals daemons for a test that runs under Wine. See tests/windows/process.c."""

import os
import signal
import socketserver
import subprocess
import threading

from daemon import TERRAIND


class Request(socketserver.StreamRequestHandler):
    def handle(self):
        name, *words = self.rfile.readline().decode().rstrip("\n").split("\t")
        number, line = self.start(words) if name == "start" else self.signal(name, int(words[0]))
        self.wfile.write(f"{number}\t{line}\n".encode())

    def start(self, arguments):
        daemon = subprocess.Popen([TERRAIND, *arguments[1:]], stdout=subprocess.PIPE, text=True)
        self.server.daemons.append(daemon)
        with daemon.stdout:
            return len(self.server.daemons) - 1, daemon.stdout.readline().rstrip()

    def signal(self, name, index):
        daemon = self.server.daemons[index]
        signals = dict(pause="SIGSTOP", resume="SIGCONT", stop="SIGTERM", kill="SIGKILL")
        daemon.send_signal(signal.Signals[signals[name]])
        if name == "pause":
            os.waitpid(daemon.pid, os.WUNTRACED)
        return daemon.wait() if name in ("stop", "kill") else 0, ""


class Launcher(socketserver.TCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Request)
        self.daemons = []
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever).start()

    def __exit__(self, *failure):
        for daemon in self.daemons:
            daemon.kill()
            daemon.wait()
        self.shutdown()
        self.server_close()
