"""A real Label Studio on loopback, with its telemetry and update checks off."""

import os
import subprocess

import urllib3

from tests.support.needs import tool
from tests.support.processes import fetch, free_port, wait_for

LEGACY_TOKEN = "0123456789abcdef0123456789abcdef01234567"
LISTING = "fields=all&include=id,data,project,predictions&page_size=1000"
# Label Studio answers 500 if a task is deleted while it is listing them.
READ_AGAIN = urllib3.Retry(3, allowed_methods=["GET"], status_forcelist=[500])


class LabelStudio:
    def __init__(self, folder):
        self._program, self._folder = tool("label-studio", "label-studio"), folder
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self._process = None

    def start(self):
        self._folder.mkdir(exist_ok=True)
        environment = os.environ | {
            "COLLECT_ANALYTICS": "false",
            "LATEST_VERSION_CHECK": "false",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
            "LABEL_STUDIO_BASE_DATA_DIR": str(self._folder),
            "XDG_CONFIG_HOME": str(self._folder),
        }
        command = [self._program, "start", "--no-browser", "--internal-host", "127.0.0.1"]
        command += ["-p", str(self._port), "--username", "test@example.com"]
        command += ["--password", "test-password-1", "--user-token", LEGACY_TOKEN]
        with (self._folder / "log").open("a") as log:
            self._process = subprocess.Popen(
                [*command, "--enable-legacy-api-token"], env=environment, stdout=log, stderr=log
            )
        wait_for(self._up, 600, "Label Studio to start")

    def _up(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        return fetch(f"{self.url}/health")

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def get(self, path):
        return self._send("GET", path).data

    def call(self, method, path, **body):
        response = self._send(method, f"/api/{path}", json=body or None)
        return response.json() if response.data else None

    def add_tasks(self, project, count):
        tasks = [{"data": {"video": f"/own/{number}.mp4"}} for number in range(count)]
        self._send("POST", f"/api/projects/{project}/import", json=tasks)

    def tasks(self):
        """Those of the only project, by the request that each is for."""
        projects = self.call("GET", "projects/")["results"]
        assert len(projects) <= 1
        listed = [self.call("GET", f"tasks/?project={p['id']}&{LISTING}") for p in projects]
        tasks = [task for page in listed for task in page["tasks"] if "request" in task["data"]]
        by_request = {task["data"]["request"]: task for task in tasks}
        assert len(by_request) == len(tasks), "a request has two tasks"
        return by_request

    def _send(self, method, path, **body):
        headers = {"Authorization": f"Token {LEGACY_TOKEN}"}
        response = urllib3.request(
            method, self.url + path, headers=headers, timeout=120, retries=READ_AGAIN, **body
        )
        assert response.status < 300, response.data
        return response
