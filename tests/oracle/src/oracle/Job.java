package oracle;

import java.util.List;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FSAppAttempt;

/** Plays one application: it asks for its master, then for its workers, and again for any it loses. */
final class Job {
  enum State { ABSENT, REJECTED, HELD, ADMITTED, RUNNING }

  final Scenario.App spec;
  private final FairCluster cluster;
  private RMAppImpl app;
  private RMAppAttemptImpl attempt;
  private State outside = State.ABSENT;
  private int preemptedInEndedAttempts;
  private int preemptedSeen;

  Job(FairCluster cluster, Scenario.App spec) {
    this.cluster = cluster;
    this.spec = spec;
  }

  void submit() {
    String queue = spec.queue() == null ? YarnConfiguration.DEFAULT_QUEUE_NAME : spec.queue();
    app = cluster.submit(spec.user(), queue, Scenario.resource(spec.master()));
    outside = app == null ? State.REJECTED : null;
    if (app != null) {
      startAttempt();
    }
  }

  void kill() {
    if (outside == null) {
      endAttempt();
      cluster.scheduler.handle(new AppRemovedSchedulerEvent(app.getApplicationId(), RMAppState.KILLED));
    }
    outside = State.ABSENT;
  }

  /** Takes up new containers and notices lost ones. True if that made it ask for something. */
  boolean react() {
    if (outside != null) {
      return false;
    }
    List<Container> granted = allocate(List.of());
    if (spec.master() != null && attempt.getMasterContainer() == null) {
      if (!granted.isEmpty()) {
        launchMaster(granted.get(0));
      }
      return !granted.isEmpty();
    }
    if (preempted() == preemptedSeen) {
      return false;
    }
    preemptedSeen = preempted();
    if (spec.master() != null && cluster.scheduler.getRMContainer(attempt.getMasterContainer().getId()) == null) {
      endAttempt();
      startAttempt();
    } else {
      askForWorkers();
    }
    return true;
  }

  /** Where it was placed; null if it was rejected. */
  String queue() {
    return app == null ? null : app.getQueue();
  }

  State state() {
    if (outside != null) {
      return outside;
    }
    if (!runnable()) {
      return State.HELD;
    }
    return scheduled().isAmRunning() ? State.RUNNING : State.ADMITTED;
  }

  /** The master counts as one. */
  int containers() {
    return outside == null ? scheduled().getLiveContainers().size() : 0;
  }

  int preempted() {
    int now = outside == null ? attempt.getRMAppAttemptMetrics().getNumNonAMContainersPreempted() : 0;
    boolean master = outside == null && attempt.getRMAppAttemptMetrics().getIsPreempted();
    return preemptedInEndedAttempts + now + (master ? 1 : 0);
  }

  int mastersLost() {
    return attempt == null ? 0 : attempt.getAppAttemptId().getAttemptId() - 1;
  }

  Resource share() {
    return outside == null ? scheduled().getFairShare() : Resource.newInstance(0, 0);
  }

  private boolean runnable() {
    return Private.<List<FSAppAttempt>>get(scheduled().getQueue(), "runnableApps").contains(scheduled());
  }

  private FSAppAttempt scheduled() {
    return cluster.scheduler.getSchedulerApp(attempt.getAppAttemptId());
  }

  private void startAttempt() {
    cluster.advance(1); // No two attempts start at once, so their order is never a matter of chance.
    attempt = cluster.startAttempt(app);
    if (spec.master() == null) {
      askForWorkers();
    } else {
      allocate(List.of(Cluster.ask(0, Scenario.resource(spec.master()), 1)));
    }
  }

  private void endAttempt() {
    preemptedInEndedAttempts = preempted();
    cluster.scheduler.handle(new AppAttemptRemovedSchedulerEvent(attempt.getAppAttemptId(), RMAppAttemptState.KILLED, false));
  }

  private void launchMaster(Container master) {
    attempt.setMasterContainer(master);
    ((RMContainerImpl) cluster.scheduler.getRMContainer(master.getId())).setAMContainer(true);
    askForWorkers();
  }

  private void askForWorkers() {
    int workers = containers() - (spec.master() == null ? 0 : 1);
    allocate(List.of(Cluster.ask(1, Scenario.resource(spec.worker()), spec.count() - workers)));
  }

  private List<Container> allocate(List<ResourceRequest> asks) {
    List<Container> granted = cluster.scheduler
        .allocate(attempt.getAppAttemptId(), asks, null, List.of(), null, null, new ContainerUpdates())
        .getContainers();
    for (Container container : granted) {
      int[] asked = container.getPriority().getPriority() == 0 ? spec.master() : spec.worker();
      if (!container.getResource().equals(Scenario.resource(asked))) {
        throw new IllegalStateException("Hadoop rounded a request to " + container.getResource());
      }
    }
    return granted;
  }
}
