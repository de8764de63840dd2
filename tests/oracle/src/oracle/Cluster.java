package oracle;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.security.YarnAuthorizationProvider;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.ahs.RMApplicationHistoryWriter;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.NoOpSystemMetricPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.placement.ApplicationPlacementContext;
import org.apache.hadoop.yarn.server.resourcemanager.placement.PlacementManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.ContainerAllocationExpirer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNodeImpl;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.constraint.AllocationTagsManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.security.NMTokenSecretManagerInRM;
import org.apache.hadoop.yarn.server.resourcemanager.security.RMContainerTokenSecretManager;

/**
 * One of Hadoop's schedulers with no ResourceManager around it. It is initialised and never
 * started, so it has no server and does nothing between calls.
 */
class Cluster<S extends AbstractYarnScheduler<?, ?>> implements AutoCloseable {
  private static final Configuration DEFAULTS = new YarnConfiguration();

  final S scheduler;
  final RMContextImpl context = new RMContextImpl();
  final List<RMNode> nodes = new ArrayList<>();
  /** The label manager copies all of a host's nodes whenever one is added. */
  boolean hasManyHosts;
  private final Configuration conf;
  private int submitted;

  /** Hadoop's defaults, with users and groups that do not depend on the machine. */
  static Configuration configuration() {
    DEFAULTS.size(); // Reads the default files once, not in every copy.
    Configuration conf = new Configuration(DEFAULTS);
    conf.set("hadoop.user.group.static.mapping.overrides", Users.staticMapping());
    // All nodes are ports of the loopback address, so no name is ever looked up.
    conf.setBoolean(YarnConfiguration.RM_SCHEDULER_INCLUDE_PORT_IN_NODE_NAME, true);
    conf.setBoolean(YarnConfiguration.RM_WORK_PRESERVING_RECOVERY_ENABLED, false);
    conf.setInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_MB, 1 << 20);
    conf.setInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_VCORES, 1 << 20);
    return conf;
  }

  Cluster(S scheduler, Configuration conf) {
    this.scheduler = scheduler;
    this.conf = conf;
    // Hadoop keeps these in statics, which would carry one cluster's state into the next.
    DefaultMetricsSystem.shutdown();
    DefaultMetricsSystem.setMiniClusterMode(true);
    QueueMetrics.clearQueueMetrics();
    YarnAuthorizationProvider.destroy();

    context.setYarnConfiguration(conf);
    Private.call(context, "setDispatcher", new Ear());
    context.setScheduler(scheduler);
    context.setQueuePlacementManager(new PlacementManager());
    context.setAllocationTagsManager(new AllocationTagsManager(context));
    context.setRMApplicationHistoryWriter(new RMApplicationHistoryWriter());
    context.setSystemMetricsPublisher(new NoOpSystemMetricPublisher());
    context.setNodeLabelManager(new RMNodeLabelsManager());
    Private.call(context, "setContainerAllocationExpirer", new ContainerAllocationExpirer(context.getDispatcher()));
    Private.call(context, "setContainerTokenSecretManager", new RMContainerTokenSecretManager(conf));
    Private.call(context, "setNMTokenSecretManager", new NMTokenSecretManagerInRM(conf));
    context.getContainerTokenSecretManager().rollMasterKey();
    context.getNMTokenSecretManager().rollMasterKey();
    scheduler.setRMContext(context);
  }

  void addNode(Resource size) {
    NodeId id = nextNodeId();
    String host = id.getHost();
    RMNode node = new RMNodeImpl(id, context, host, id.getPort(), 0, new NodeBase(host, "/rack"), size, "") {
      @Override
      public NodeState getState() {
        return NodeState.RUNNING;
      }
    };
    nodes.add(node);
    scheduler.handle(new NodeAddedSchedulerEvent(node));
  }

  NodeId nextNodeId() {
    int number = nodes.size() + 1;
    return NodeId.newInstance(hasManyHosts ? "127.0." + number / 256 + "." + number % 256 : "127.0.0.1", number);
  }

  void heartbeat(RMNode node) {
    scheduler.handle(new NodeUpdateSchedulerEvent(node));
  }

  /** Places an application and offers it to the scheduler. Null if it is rejected. */
  RMAppImpl submit(String user, String queue, Resource master) {
    ApplicationId id = ApplicationId.newInstance(0, ++submitted);
    Priority priority = Priority.newInstance(0);
    ApplicationSubmissionContext submission =
        ApplicationSubmissionContext.newInstance(id, "", queue, priority, null, master == null, false, 2, master);
    List<ResourceRequest> masterAsk = master == null ? null : List.of(ask(0, master, 1));
    ApplicationPlacementContext placement;
    try {
      placement = context.getQueuePlacementManager().placeApplication(submission, user);
    } catch (YarnException rejected) {
      return null;
    }
    String placed = placement == null ? queue : placement.getFullQueuePath();
    RMAppImpl app =
        new RMAppImpl(id, context, conf, "", user, placed, submission, scheduler, null, 0, "", Set.of(), masterAsk);
    context.getRMApps().put(id, app);
    scheduler.handle(new AppAddedSchedulerEvent(id, placed, user, false, null, priority, placement));
    return scheduler.getSchedulerApplications().containsKey(id) ? app : null;
  }

  RMAppAttemptImpl startAttempt(RMAppImpl app) {
    RMAppAttemptImpl last = (RMAppAttemptImpl) app.getCurrentAppAttempt();
    int number = last == null ? 1 : last.getAppAttemptId().getAttemptId() + 1;
    ApplicationAttemptId id = ApplicationAttemptId.newInstance(app.getApplicationId(), number);
    RMAppAttemptImpl attempt = new RMAppAttemptImpl(
        id, context, scheduler, null, app.getApplicationSubmissionContext(), conf, app.getAMResourceRequests(), app);
    Private.set(app, "currentAttempt", attempt);
    scheduler.handle(new AppAttemptAddedSchedulerEvent(id, false));
    return attempt;
  }

  static ResourceRequest ask(int priority, Resource size, int count) {
    ResourceRequest ask =
        ResourceRequest.newInstance(Priority.newInstance(priority), ResourceRequest.ANY, Resource.newInstance(size), count);
    ask.setNodeLabelExpression(RMNodeLabelsManager.NO_LABEL);
    return ask;
  }

  @Override
  public void close() {
    scheduler.stop();
  }

  /** What the scheduler tells the rest of the ResourceManager, whose part the callers play. */
  void hear(Event<?> event) {}

  private final class Ear extends AsyncDispatcher {
    @Override
    @SuppressWarnings("rawtypes")
    public EventHandler<Event> getEventHandler() {
      return Cluster.this::hear;
    }
  }
}
