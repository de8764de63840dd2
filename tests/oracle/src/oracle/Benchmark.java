package oracle;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/** Times one of Hadoop's schedulers on the workload that README.md defines. */
record Benchmark(boolean isCapacity, int nodes, int queues, int applications) {
  record Result(
      String scheduler, int nodes, int queues, int applications, long fillAllocations, double fillSeconds,
      long churnAllocations, double churnSeconds, long allocationsPerSecond) {}

  private static final int[] NODE = {64, 16};
  private static final int[][] SIZES = {{2, 1}, {4, 1}, {8, 2}, {16, 4}};
  private static final int ROUNDS = 10;
  private static final long WARM_UP_ALLOCATIONS = 200_000;

  /** Runs the workload until the JVM has compiled it, and then once more for the result. */
  Result warmUpAndRun() throws IOException {
    // At full size the Capacity Scheduler would take long over this.
    Benchmark warmUp = isCapacity && queues > 100 ? new Benchmark(true, 1000, 100, 1000) : this;
    long allocations = 0;
    while (allocations < WARM_UP_ALLOCATIONS) {
      Result result = warmUp.run();
      allocations += result.fillAllocations + result.churnAllocations;
    }
    return run();
  }

  private Result run() throws IOException {
    try (Cluster<?> cluster = isCapacity ? capacityCluster() : fairCluster()) {
      addNodes(cluster);
      List<SchedulerApplicationAttempt> apps = submit(cluster);
      System.gc();
      double fillSeconds = seconds(() -> fill(cluster));
      long filled = allocated(cluster);
      double churnSeconds = 0;
      // In a churn the Capacity Scheduler's reservations leave so much room idle that it would do other work than kyarn.
      for (int round = 0; round < (isCapacity ? 0 : ROUNDS); round++) {
        List<RMContainer> finishing = finishing(apps, round);
        churnSeconds += seconds(() -> {
          finishing.forEach(container -> finish(cluster, container));
          fill(cluster);
        });
      }
      long all = allocated(cluster);
      return new Result(
          isCapacity ? "hadoop-capacity" : "hadoop-fair", nodes, queues, applications, filled, fillSeconds, all - filled, churnSeconds,
          Math.round(all / (fillSeconds + churnSeconds)));
    }
  }

  private Cluster<?> fairCluster() throws IOException {
    Configuration conf = Cluster.configuration();
    conf.setBoolean("yarn.scheduler.fair.assignmultiple", true);
    conf.setFloat("yarn.scheduler.fair.reservable-nodes", 0);
    return new FairCluster(allocations().getBytes(StandardCharsets.UTF_8), conf);
  }

  private Cluster<?> capacityCluster() throws IOException {
    Map<String, String> settings = new TreeMap<>(Map.of(
        "resource-calculator", DominantResourceCalculator.class.getName(),
        "maximum-applications", "1000000000",
        "maximum-am-resource-percent", "1",
        "per-node-heartbeat.maximum-offswitch-assignments", "100"));
    for (int q = 0; q < queues; q++) {
      String path = "root";
      for (String child : List.of("a" + q / 100, "b" + q / 10, "q" + q)) {
        if (settings.put(path + "." + child + ".capacity", "1w") == null) {
          settings.merge(path + ".queues", child, (before, more) -> before + "," + more);
        }
        path += "." + child;
      }
      settings.put(path + ".capacity", 1 + q % 3 + "w");
      settings.put(path + ".ordering-policy", "fair");
      settings.put(path + ".user-limit-factor", "-1");
    }
    Configuration file = new Configuration(false);
    settings.forEach((key, value) -> file.set("yarn.scheduler.capacity." + key, value));
    ByteArrayOutputStream xml = new ByteArrayOutputStream();
    file.writeXml(xml);
    return new CapacityCluster(new CapacityFiles(xml.toByteArray(), Map.of()), Map.of());
  }

  /** Each node has every steady share worked out again, which takes minutes. So only the last sees the queues. */
  private void addNodes(Cluster<?> cluster) {
    Object root = cluster instanceof FairCluster fair
        ? fair.scheduler.getQueueManager().getRootQueue() : ((CapacityCluster) cluster).scheduler.getRootQueue();
    List<Object> children = Private.get(root, "childQueues");
    List<Object> hidden = new ArrayList<>(children);
    children.clear();
    cluster.hasManyHosts = isCapacity;
    for (int node = 1; node < nodes; node++) {
      cluster.addNode(Scenario.resource(NODE));
    }
    children.addAll(hidden);
    cluster.addNode(Scenario.resource(NODE));
  }

  private String allocations() {
    StringBuilder xml = new StringBuilder("<allocations><defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>");
    for (int a = 0; a < queues; a += 100) {
      xml.append("<queue name='a").append(a / 100).append("'>");
      for (int b = a; b < Math.min(a + 100, queues); b += 10) {
        xml.append("<queue name='b").append(b / 10).append("'>");
        for (int q = b; q < Math.min(b + 10, queues); q++) {
          xml.append("<queue name='q").append(q).append("'><weight>").append(1 + q % 3).append("</weight></queue>");
        }
        xml.append("</queue>");
      }
      xml.append("</queue>");
    }
    return xml.append("</allocations>").toString();
  }

  private List<SchedulerApplicationAttempt> submit(Cluster<?> cluster) {
    int asked = (64 * nodes + applications - 1) / applications;
    List<SchedulerApplicationAttempt> apps = new ArrayList<>();
    for (int i = 0; i < applications; i++) {
      int q = i % queues;
      if (cluster instanceof FairCluster fair) {
        fair.advance(1);
      }
      var attempt = cluster.startAttempt(cluster.submit("ann", "root.a" + q / 100 + ".b" + q / 10 + ".q" + q, null));
      SchedulerApplicationAttempt app = cluster.scheduler.getApplicationAttempt(attempt.getAppAttemptId());
      app.updateResourceRequests(List.of(Cluster.ask(1, Scenario.resource(SIZES[kind(i) % SIZES.length]), asked)));
      apps.add(app);
    }
    if (cluster instanceof CapacityCluster capacity) {
      capacity.refresh();
    }
    return apps;
  }

  private int kind(int application) {
    return application % queues + application / queues;
  }

  /** Full nodes send no heartbeat: each would cost Hadoop a walk over every application, for nothing. */
  private static void fill(Cluster<?> cluster) {
    if (cluster instanceof FairCluster fair) {
      fair.scheduler.update();
    }
    long before;
    do {
      before = allocated(cluster);
      for (RMNode node : cluster.nodes) {
        if (cluster.scheduler.getSchedulerNode(node.getNodeID()).getUnallocatedResource().getVirtualCores() > 0) {
          cluster.heartbeat(node);
        }
      }
    } while (allocated(cluster) > before);
  }

  /** Hands the containers to their applications, off the clock and without making tokens for them. */
  private List<RMContainer> finishing(List<SchedulerApplicationAttempt> apps, int round) {
    List<RMContainer> containers = new ArrayList<>();
    for (int i = 0; i < applications; i++) {
      if (kind(i) % ROUNDS == round) {
        containers.addAll(apps.get(i).getLiveContainers());
      }
    }
    containers.forEach(container -> container.handle(new RMContainerEvent(container.getContainerId(), RMContainerEventType.ACQUIRED)));
    return containers;
  }

  private static void finish(Cluster<?> cluster, RMContainer container) {
    ContainerStatus status = ContainerStatus.newInstance(container.getContainerId(), ContainerState.COMPLETE, "", 0);
    cluster.scheduler.completedContainer(container, status, RMContainerEventType.FINISHED);
  }

  private static long allocated(Cluster<?> cluster) {
    return cluster.scheduler.getRootQueueMetrics().getAggregateAllocatedContainers();
  }

  private static double seconds(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }
}
