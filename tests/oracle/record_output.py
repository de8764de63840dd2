"""Prints, as JSON, what `yarn` and the REST API say of a small real YARN: one ResourceManager and one NodeManager.

tests/integration/cli/like_yarn.rs gives kyarn the same node, queues and work.
"""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

HADOOP = Path(sys.argv[1])
USER = "mira"
QUEUES = """<allocations>
  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
  <queue name="etl"><queue name="hourly"><maxRunningApps>1</maxRunningApps></queue></queue>
  <queue name="adhoc"/>
</allocations>"""
COMMANDS = [
    "application -list",
    "application -list -appStates ALL",
    "application -list -appStates RUNNING,FAILED -appTypes yarn",
    "application -list -appTags team=data",
    "application -list -appTypes SPARK",
    *(f"application -status application_CLUSTER_000{number}" for number in range(1, 6)),
    "applicationattempt -list application_CLUSTER_0004",
    "applicationattempt -status appattempt_CLUSTER_0004_000001",
    "container -list appattempt_CLUSTER_0004_000001",
    "container -status container_CLUSTER_0004_01_000001",
    "node -list",
    "node -list -showDetails",
    "node -status NODE",
    "queue -status root.etl.hourly",
]
CHANGES = [
    "application -kill application_CLUSTER_0005",
    "application -movetoqueue application_CLUSTER_0004 -queue root.adhoc",
    "application -appId application_CLUSTER_0004 -changeQueue root.etl.hourly",
    "application -kill application_CLUSTER_0001",
]
PATHS = [
    "info",
    "metrics",
    "scheduler",
    "nodes",
    "nodes/NODE",
    "apps",
    "apps?name=nightly",
    "apps?name=night",
    "apps?queue=root.etl.hourly",
    "apps?states=running",
    "apps?user=nobody",
    "appstatistics?states=running",
    "apps/application_CLUSTER_0004",
    "apps/application_CLUSTER_0004/appattempts",
    "apps/application_CLUSTER_0004/state",
    "apps/application_CLUSTER_0004/queue",
    "apps/application_CLUSTER_0004/priority",
    "apps/application_CLUSTER_0009",
]


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"localhost:{listener.getsockname()[1]}"


class Yarn:
    def __init__(self, folder, stack):
        self.folder, self.web, self.node = folder, free_address(), free_address()
        services = ["resourcemanager", *(f"resourcemanager.{it}" for it in ["scheduler", "resource-tracker", "admin"])]
        site = {f"{it}.address": free_address() for it in [*services, "nodemanager.localizer", "nodemanager.webapp"]}
        site |= {
            "resourcemanager.webapp.address": self.web,
            "resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler",
            "nodemanager.address": self.node,
            "nodemanager.hostname": "localhost",
            "nodemanager.resource.memory-mb": 8192,
            "nodemanager.resource.cpu-vcores": 8,
            "nodemanager.vmem-check-enabled": "false",
            "nodemanager.disk-health-checker.enable": "false",
            "nodemanager.local-dirs": folder / "local",
            "nodemanager.log-dirs": folder / "logs",
            "application.classpath": f"{folder},{HADOOP}/share/hadoop/common/lib/*,"
            + ",".join(f"{HADOOP}/share/hadoop/{part}/*" for part in ["common", "hdfs", "yarn"]),
        }
        properties = "".join(f"<property><name>yarn.{key}</name><value>{it}</value></property>" for key, it in site.items())
        (folder / "yarn-site.xml").write_text(f"<configuration>{properties}</configuration>")
        (folder / "fair-scheduler.xml").write_text(QUEUES)
        (folder / "log4j.properties").write_text((HADOOP / "etc/hadoop/log4j.properties").read_text())
        java = subprocess.check_output(["sh", "-c", 'readlink -f "$(command -v java)"'], text=True)
        self.environment = os.environ | {
            "HADOOP_CONF_DIR": str(folder),
            "HADOOP_OPTS": f"-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home={folder} -Duser.timezone=UTC",
            "HADOOP_USER_NAME": USER,
            "JAVA_HOME": str(Path(java.strip()).parents[1]),
        }
        self.stack = stack
        self.start("resourcemanager")
        until(lambda: self.json("info"))
        self.start("nodemanager")
        until(lambda: self.json("metrics")["clusterMetrics"]["activeNodes"])
        self.cluster = self.json("info")["clusterInfo"]["id"]

    def start(self, *words):
        log = self.stack.enter_context(open(self.folder / "log", "a"))
        process = subprocess.Popen([HADOOP / "bin/yarn", *words], env=self.environment, stdout=log, stderr=log)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)

    def named(self, text):
        return text.replace("CLUSTER", str(self.cluster)).replace("NODE", self.node)

    def call(self, path, accept="json", method="GET", body=None):
        url = f"http://{self.web}/ws/v1/cluster/{path}{'&' if '?' in path else '?'}user.name={USER}"
        headers = {"Accept": f"application/{accept}", "Content-Type": "application/json"}
        request = urllib.request.Request(url, body and json.dumps(body).encode(), headers, method=method)
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read().decode()
        except urllib.error.HTTPError as refusal:
            return refusal.read().decode()

    def json(self, path, **more):
        return json.loads(self.call(path, **more))

    def wait_for(self, number, **wanted):
        path = f"apps/application_{self.cluster}_000{number}"
        until(lambda: wanted.items() <= self.json(path)["app"].items())

    def shell(self, name, queue, command, *flags):
        """The distributed shell: a master of 1 GB, and two containers of 2 GB."""
        jar = next((HADOOP / "share/hadoop/yarn").glob("*distributedshell*"))
        sizes = ["-master_memory", "1024", "-container_memory", "2048", "-num_containers", "2"]
        client = "org.apache.hadoop.yarn.applications.distributedshell.Client"
        self.start(client, "-jar", jar, "-appname", name, "-queue", queue, "-shell_command", command, *sizes, *flags)

    def master(self, name, queue, command):
        """A master that never registers."""
        submission = {
            "application-id": self.json("apps/new-application", method="POST")["application-id"],
            "application-name": name,
            "application-type": "YARN",
            "queue": queue,
            "max-app-attempts": 1,
            "resource": {"memory": 1024, "vCores": 1},
            "am-container-spec": {"commands": {"command": command}},
        }
        self.call("apps", method="POST", body=submission)

    def kill(self, number):
        self.call(f"apps/application_{self.cluster}_000{number}/state", method="PUT", body={"state": "KILLED"})
        self.wait_for(number, state="KILLED")

    def run(self, line):
        command = [HADOOP / "bin/yarn", *self.named(line).split()]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True).stdout


def until(ask):
    deadline, failure = time.monotonic() + 300, None
    while time.monotonic() < deadline:
        try:
            if answer := ask():
                return answer
        except (OSError, KeyError, ValueError) as error:
            failure = error
        time.sleep(0.3)
    raise TimeoutError(failure)


def record(yarn):
    yarn.shell("done", "root.adhoc", "true")
    yarn.wait_for(1, state="FINISHED")
    yarn.master("broken", "root.adhoc", "exit 3")
    yarn.wait_for(2, state="FAILED")
    yarn.master("stopped", "root.adhoc", "sleep 600")
    until(lambda: yarn.json(f"apps/application_{yarn.cluster}_0003")["app"]["launchTime"])
    yarn.kill(3)
    yarn.shell("nightly", "root.etl.hourly", "sleep 600", "-application_tags", "team=data")
    yarn.wait_for(4, state="RUNNING", runningContainers=3)
    yarn.master("late", "root.etl.hourly", "sleep 600")
    yarn.wait_for(5, state="ACCEPTED")
    commands = {line: yarn.run(line) for line in COMMANDS}
    rest = {path: {form: yarn.call(yarn.named(path), form) for form in ["json", "xml"]} for path in PATHS}
    changes = [[line, yarn.run(line)] for line in CHANGES]
    yarn.kill(4)
    until(lambda: yarn.json("metrics")["clusterMetrics"]["containersAllocated"] == 0)
    return {"commands": commands, "rest": rest, "changes": changes}


def main():
    with tempfile.TemporaryDirectory(prefix="yarn-") as folder:
        try:
            with ExitStack() as stack:
                text = json.dumps(record(Yarn(Path(folder), stack)), indent=1)
        except Exception:
            print((Path(folder) / "log").read_text()[-8000:], file=sys.stderr)
            raise
    # Nothing of the machine belongs in a recording.
    print(re.sub(rf"\b{re.escape(socket.gethostname())}\b", "localhost", text.replace(folder, "/tmp/yarn")))


main()
