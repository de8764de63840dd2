"""Drives kyarn's REST API with yarn-api-client, as a script written for YARN would."""

import sys
import time

from yarn_api_client import ResourceManager
from yarn_api_client.errors import APIError

NIGHTLY = "application_1767225600000_0001"
BROKEN = "application_1767225600000_0003"
FEBRUARY = 1769904000000


def assert_has(found, **expected):
    assert {key: found.get(key) for key in expected} == expected, found


def assert_refused(call, status, text):
    try:
        call()
    except APIError as error:
        assert f"status: {status}" in str(error) and text in str(error), error
    else:
        raise AssertionError(f"expected {status}")


def reads(yarn):
    assert_has(yarn.cluster_information().data["clusterInfo"], id=1767225600000, state="STARTED", haState="ACTIVE")
    metrics = yarn.cluster_metrics().data["clusterMetrics"]
    assert_has(metrics, appsSubmitted=5, appsRunning=2, appsPending=1, appsCompleted=1, appsFailed=1, appsKilled=0)
    assert_has(metrics, totalMB=16384, allocatedMB=6144, availableMB=10240, availableVirtualCores=2)
    assert_has(metrics, containersAllocated=3, containersPending=1, totalNodes=2, activeNodes=1, lostNodes=1)
    reads_the_scheduler(yarn)
    filters_applications(yarn)
    reads_one_application(yarn)

    nodes = yarn.cluster_nodes().data["nodes"]["node"]
    assert [(node["id"], node["state"]) for node in nodes] == [("node-1", "RUNNING"), ("node-2", "LOST")]
    assert yarn.cluster_nodes(states=["RUNNING"]).data["nodes"]["node"] == nodes[:1]
    node = yarn.cluster_node("node-1").data["node"]
    assert_has(node, rack="/east", numContainers=2, usedMemoryMB=4096, availMemoryMB=11264, usedVirtualCores=4)


def reads_the_scheduler(yarn):
    scheduler = yarn.cluster_scheduler().data["scheduler"]["schedulerInfo"]
    assert scheduler["type"] == "fairScheduler"
    bi, etl = scheduler["rootQueue"]["childQueues"]["queue"]
    assert len(bi["childQueues"]["queue"]) == 1
    assert_has(etl, queueName="root.etl", type="fairSchedulerLeafQueueInfo", schedulingPolicy="DRF")
    assert_has(etl, maxApps=5, numActiveApps=1, numPendingApps=1)
    assert_has(etl["usedResources"], memory=4096, vCores=4)
    assert_has(etl["minResources"], memory=0, vCores=2)
    assert_has(etl["maxResources"], memory=16384, vCores=4)
    assert_has(etl["fairResources"], memory=8192, vCores=2)
    assert_has(etl["amMaxResources"], memory=4096, vCores=2)


def filters_applications(yarn):
    def names(**filters):
        return " ".join(app["name"] for app in yarn.cluster_applications(**filters).data["apps"].get("app", []))

    assert names() == "report done broken late nightly"
    assert names(state="RUNNING") == "report nightly"
    assert names(states=["FAILED", "ACCEPTED"]) == "broken late"
    assert names(final_status="SUCCEEDED") == "done"
    assert names(user="mira") == "done nightly"
    assert names(queue="bi") == "report"
    assert names(limit=2) == "report done"
    assert names(name="late") == "late"
    assert names(application_tags=["team=data"], application_types=["yarn", "spark"]) == "nightly"
    assert names(application_types=["MAPREDUCE"]) == ""
    assert names(finished_time_begin=FEBRUARY) == "done"
    assert names(finished_time_begin=1, finished_time_end=FEBRUARY - 1) == "broken"
    assert names(started_time_end=1) == "" and names(started_time_begin=1) == names()

    items = yarn.cluster_application_statistics(["RUNNING", "KILLED"], ["YARN"]).data["appStatInfo"]["statItem"]
    assert items == [{"state": "RUNNING", "type": "yarn", "count": 2}, {"state": "KILLED", "type": "yarn", "count": 0}]
    assert sum(item["count"] for item in yarn.cluster_application_statistics().data["appStatInfo"]["statItem"]) == 5


def reads_one_application(yarn):
    app = yarn.cluster_application(NIGHTLY).data["app"]
    assert_has(app, user="mira", queue="root.etl", state="RUNNING", finalStatus="UNDEFINED", progress=75.0)
    assert_has(app, allocatedMB=4096, allocatedVCores=4, runningContainers=2, finishedTime=0)
    assert_has(app, clusterUsagePercentage=50.0, queueUsagePercentage=200.0, numNonAMContainerPreempted=1)
    assert abs(app["startedTime"] + app["elapsedTime"] - time.time() * 1000) < 600_000
    assert yarn.session.get(app["trackingUrl"]).status_code == 200
    assert_has(yarn.cluster_application(BROKEN).data["app"], allocatedMB=-1, memorySeconds=122880, vcoreSeconds=120)

    first, second = yarn.cluster_application_attempts(BROKEN).data["appAttempts"]["appAttempt"]
    assert_has(first, id=1, nodeId="node-2", containerId="container_1767225600000_0003_01_000001")
    assert_has(second, appAttemptId="appattempt_1767225600000_0003_000002", appAttemptState="FAILED")
    assert yarn.cluster_application_state(NIGHTLY).data == {"state": "RUNNING"}
    assert yarn.cluster_get_application_queue(NIGHTLY).data == {"queue": "root.etl"}
    assert yarn.cluster_get_application_priority(NIGHTLY).data == {"priority": 3}
    assert_refused(lambda: yarn.cluster_application("application_1_1"), 404, "NotFoundException")


def steers(yarn, app):
    assert yarn.cluster_change_application_queue(app, "rest-to").data == {"queue": "root.rest-to"}
    assert_refused(lambda: yarn.cluster_change_application_queue(app, "nowhere"), 400, "root.nowhere")
    assert yarn.cluster_get_application_queue(app).data == {"queue": "root.rest-to"}
    assert yarn.cluster_change_application_priority(app, 7).data == {"priority": 7}
    assert yarn.cluster_application_kill(app).data == {"state": "RUNNING"}
    deadline = time.monotonic() + 90
    while yarn.cluster_application_kill(app).data != {"state": "KILLED"}:
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert_has(yarn.cluster_application(app).data["app"], finalStatus="KILLED")


if __name__ == "__main__":
    check, url, *arguments = sys.argv[1:]
    globals()[check](ResourceManager([url], timeout=90), *arguments)
