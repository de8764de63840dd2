package oracle;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSLeafQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSQueue;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.QueueManager;
import org.apache.hadoop.yarn.util.resource.Resources;

/** Plays one scenario on the Fair Scheduler. README.md describes the fields that it records. */
final class Run {
  record Recording(Scenario scenario, List<String> placed, List<Stage> stages, List<List<Integer>> unreserved) {}

  record Stage(Map<String, List<Long>> queues, List<List<Object>> apps, List<Integer> roomy, Boolean restless) {
    List<Integer> containers() {
      return apps.stream().map(app -> (Integer) app.get(1)).toList();
    }
  }

  private static final int STAGE_SECONDS = 600;
  private static final int QUIET_SECONDS = 120;

  private final Scenario scenario;
  private final FairCluster cluster;
  private final List<Job> jobs;
  private List<Integer> roomy;

  private Run(Scenario scenario, FairCluster cluster) {
    this.scenario = scenario;
    this.cluster = cluster;
    scenario.nodes().forEach(size -> cluster.addNode(Scenario.resource(size)));
    jobs = scenario.apps().stream().map(app -> new Job(cluster, app)).toList();
  }

  /** Plays it twice, the second time without reservations, which shows what they changed. */
  static Recording record(Scenario scenario) throws IOException {
    Recording plain = play(scenario, true);
    List<List<Integer>> unreserved = play(scenario, false).stages.stream().map(Stage::containers).toList();
    boolean same = unreserved.equals(plain.stages.stream().map(Stage::containers).toList());
    return new Recording(scenario, plain.placed, plain.stages, same ? null : unreserved);
  }

  private static Recording play(Scenario scenario, boolean reservations) throws IOException {
    Configuration conf = Cluster.configuration();
    scenario.site().forEach((key, value) -> conf.set("yarn.scheduler.fair." + key, value));
    conf.setInt("yarn.scheduler.increment-allocation-vcores", scenario.core());
    if (!reservations) {
      conf.setFloat("yarn.scheduler.fair.reservable-nodes", 0);
    }
    try (FairCluster cluster = new FairCluster(scenario.allocations().getBytes(StandardCharsets.UTF_8), conf)) {
      Run run = new Run(scenario, cluster);
      List<Stage> stages = new ArrayList<>();
      for (int stage = 0; stage < scenario.stages(); stage++) {
        stages.add(run.stage(stage));
      }
      return new Recording(scenario, run.jobs.stream().map(Job::queue).toList(), stages, null);
    }
  }

  private Stage stage(int stage) {
    for (Job job : jobs) {
      if (job.spec.arrives() == stage) {
        job.submit();
      } else if (Integer.valueOf(stage).equals(job.spec.leaves())) {
        job.kill();
      }
    }
    // Hadoop does the first every ten seconds, and leaves the second until a node or a queue is added.
    QueueManager queues = cluster.scheduler.getQueueManager();
    queues.removeEmptyDynamicQueues();
    Private.call(queues.getRootQueue(), "recomputeSteadyShares");

    settle();
    boolean restless = false;
    if (cluster.preempts()) {
      pass(STAGE_SECONDS - QUIET_SECONDS);
      int before = preempted();
      pass(QUIET_SECONDS);
      restless = preempted() > before;
    }
    return new Stage(queues(), jobs.stream().map(Run::row).toList(), scenario.stages() == 1 ? roomy : null, restless ? true : null);
  }

  private void pass(int seconds) {
    for (int second = 0; second < seconds; second++) {
      cluster.advance(1000);
      cluster.scheduler.update();
      int before = preempted();
      cluster.preempt();
      if (preempted() > before) {
        react();
      }
      if (heartbeats()) {
        settle();
      }
    }
  }

  /** Masters ask for their workers only when all that can start have started, as if they took equally long to. */
  private void settle() {
    do {
      do {
        cluster.scheduler.update();
      } while (heartbeats());
    } while (react());
  }

  private boolean react() {
    return jobs.stream().map(Job::react).toList().contains(true);
  }

  /** One heartbeat of each node. True if a container was allocated or a reservation made or dropped. */
  private boolean heartbeats() {
    List<Integer> before = allocatedAndReserved();
    for (RMNode node : cluster.nodes) {
      if (roomy == null && !hasRoomForEveryWorker(node)) {
        roomy = jobs.stream().map(Job::containers).toList();
      }
      cluster.heartbeat(node);
    }
    return !before.equals(allocatedAndReserved());
  }

  private List<Integer> allocatedAndReserved() {
    var metrics = cluster.scheduler.getRootQueueMetrics();
    return List.of(metrics.getAllocatedContainers(), metrics.getReservedContainers());
  }

  private boolean hasRoomForEveryWorker(RMNode node) {
    Resource free = cluster.scheduler.getSchedulerNode(node.getNodeID()).getUnallocatedResource();
    return jobs.stream().allMatch(job -> Resources.fitsIn(Scenario.resource(job.spec.worker()), free));
  }

  private int preempted() {
    return jobs.stream().mapToInt(Job::preempted).sum();
  }

  private Map<String, List<Long>> queues() {
    Map<String, List<Long>> rows = new TreeMap<>();
    for (FSQueue queue : cluster.scheduler.getQueueManager().getQueues()) {
      List<Long> row = new ArrayList<>(pair(queue.getSteadyFairShare()));
      if (queue.isActive()) {
        row.addAll(pair(queue.getFairShare()));
        if (queue instanceof FSLeafQueue && Private.<Float>get(queue, "maxAMShare") != -1) {
          row.addAll(pair(Private.call(queue, "computeMaxAMResource")));
        }
      } else if (!Resources.isNone(queue.getFairShare()) && queue.getParent() != null) {
        throw new IllegalStateException(queue.getName() + " is idle and has a share, which the recording cannot hold");
      }
      rows.put(queue.getName(), row);
    }
    return rows;
  }

  private static List<Object> row(Job job) {
    String state = job.state().name().toLowerCase(Locale.ROOT);
    return List.of(state, job.containers(), job.preempted(), pair(job.share()), job.mastersLost());
  }

  static List<Long> pair(Resource resource) {
    return List.of(resource.getMemorySize(), (long) resource.getVirtualCores());
  }
}
