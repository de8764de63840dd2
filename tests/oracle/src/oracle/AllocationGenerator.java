package oracle;

import java.util.ArrayList;
import java.util.List;

/** Writes a random allocation file that Hadoop accepts. */
final class AllocationGenerator {
  // Some queues are named for users and groups, so that placement rules find them.
  private static final List<String> TOP_NAMES = List.of("dev", "ops", "bi", "etl", "default", "ann");
  private static final List<String> LOWER_NAMES = List.of("a", "b", "c", "bob");

  /** Paths, without "root.". */
  final List<String> leaves = new ArrayList<>();
  final List<String> parents = new ArrayList<>();

  private final Dice dice;
  private final int[] cluster;
  private final int core;
  private final boolean preemption;
  private final String defaultPolicy;
  private final boolean acls;
  private final int depth;
  private final StringBuilder xml = new StringBuilder();

  AllocationGenerator(Dice dice, int[] cluster, int core, boolean preemption) {
    this.dice = dice;
    this.cluster = cluster;
    this.core = core;
    this.preemption = preemption;
    defaultPolicy = dice.oneOf("fair", "drf");
    acls = dice.percent(12);
    depth = dice.between(1, 4);
  }

  String generate() {
    xml.append("<allocations>");
    defaults();
    String rootPolicy = dice.percent(25) ? "drf" : defaultPolicy;
    if (acls || !rootPolicy.equals(defaultPolicy)) {
      xml.append("<queue name='root'>");
      element("schedulingPolicy", rootPolicy);
      maybe(acls ? 100 : 0, "aclSubmitApps", dice.oneOf(" ", " ", "ann"));
      maybe(acls ? 90 : 0, "aclAdministerApps", dice.oneOf(" ", " ", " ops"));
      children("", 1, rootPolicy);
      xml.append("</queue>");
    } else {
      children("", 1, rootPolicy);
    }
    if (dice.percent(40)) {
      placementPolicy();
    }
    return xml.append("</allocations>").toString();
  }

  private void defaults() {
    maybe(defaultPolicy.equals("drf") ? 100 : 10, "defaultQueueSchedulingPolicy", defaultPolicy);
    maybe(65, "queueMaxAMShareDefault", dice.oneOf("-1", "-1", "1", "0.8"));
    maybe(8, "queueMaxAppsDefault", dice.between(2, 6));
    maybe(5, "queueMaxResourcesDefault", maximum());
    maybe(12, "userMaxAppsDefault", dice.between(1, 3));
    if (dice.percent(12)) {
      xml.append("<user name='").append(dice.oneOf(Users.NAMES)).append("'>");
      element("maxRunningApps", dice.between(0, 3));
      xml.append("</user>");
    }
    if (preemption) {
      maybe(75, "defaultFairSharePreemptionTimeout", dice.between(1, 20));
      maybe(50, "defaultMinSharePreemptionTimeout", dice.between(1, 20));
      maybe(50, "defaultFairSharePreemptionThreshold", dice.oneOf("1", "1", "0.75"));
    }
  }

  private void children(String prefix, int level, String parentPolicy) {
    int count = level == 1 ? dice.between(2, 4) : dice.between(1, 3);
    List<String> names = dice.some(level == 1 ? TOP_NAMES : LOWER_NAMES, count);
    // One branch always goes all the way down.
    boolean deepest = true;
    for (String name : names) {
      boolean mayBranch = level < depth && !name.equals("default");
      queue(prefix + name, name, level, parentPolicy, mayBranch && (deepest || dice.percent(15)));
      deepest &= !mayBranch;
    }
  }

  private void queue(String path, String name, int level, String parentPolicy, boolean branches) {
    boolean emptyParent = !branches && level < 4 && !leaves.isEmpty() && !name.equals("default") && dice.percent(8);
    boolean parent = branches || emptyParent;
    (parent ? parents : leaves).add(path);
    xml.append("<queue name='").append(name).append(emptyParent ? "' type='parent'>" : "'>");
    String policy = policy(parentPolicy, parent);
    maybe(policy.equals(defaultPolicy) ? 0 : 100, "schedulingPolicy", policy);
    maybe(45, "weight", dice.percent(6) ? "0" : dice.oneOf("0.5", "1.5", "2", "2", "3", "4", "0.3"));
    maybe(25, "minResources", amount(5, 45));
    maybe(18, "maxResources", maximum());
    maybe(12, "maxRunningApps", dice.between(1, 3));
    maybe(parent ? 0 : 15, "maxAMShare", dice.oneOf("0.2", "0.3", "0.5", "1", "-1"));
    maybe(parent ? 25 : 0, "maxChildResources", maximum());
    maybe(acls ? 70 : 0, "aclSubmitApps", dice.oneOf("*", "ann,bob", " dev", "eve bi,ops", "d.lee ", " "));
    maybe(acls ? 20 : 0, "aclAdministerApps", dice.oneOf("cy", " etl"));
    if (preemption) {
      maybe(12, "fairSharePreemptionTimeout", dice.between(1, 20));
      maybe(15, "minSharePreemptionTimeout", dice.between(1, 20));
      maybe(10, "fairSharePreemptionThreshold", dice.oneOf("0.25", "0.5", "1"));
      maybe(7, "allowPreemptionFrom", false);
    }
    if (branches) {
      children(path + ".", level + 1, policy);
    }
    xml.append("</queue>");
  }

  private String policy(String parentPolicy, boolean parent) {
    if (!parent && dice.percent(20)) {
      return "fifo";
    }
    return parentPolicy.equals("drf") && dice.percent(85) ? "drf" : "fair";
  }

  private String maximum() {
    return switch (dice.between(1, 5)) {
      case 1 -> dice.between(20, 90) + "%";
      case 2 -> dice.between(20, 90) + "% memory, " + dice.between(20, 90) + "% cpu";
      default -> amount(20, 90);
    };
  }

  private String amount(int lowPercent, int highPercent) {
    int memory = part(0, lowPercent, highPercent) * 1024 + (dice.percent(20) ? 500 : 0);
    int vcores = part(1, lowPercent, highPercent) * core;
    return dice.percent(75) ? memory + " mb," + vcores + " vcores" : "vcores=" + vcores + ",memory-mb=" + memory;
  }

  private int part(int resource, int lowPercent, int highPercent) {
    return Math.max(1, cluster[resource] * dice.between(lowPercent, highPercent) / 100);
  }

  private void placementPolicy() {
    xml.append("<queuePlacementPolicy>");
    if (dice.percent(80)) {
      xml.append(rule("specified", dice.percent(50), ""));
    }
    for (String name : dice.some(List.of("user", "primaryGroup", "secondaryGroupExistingQueue", "nested"), dice.between(0, 2))) {
      xml.append(name.equals("nested") ? nestedRule() : rule(name, false, ""));
    }
    xml.append(switch (dice.between(1, 7)) {
      case 1 -> "<rule name='reject'/>";
      case 2 -> rule("user", true, "");
      case 3 -> rule("primaryGroup", true, "");
      case 4 -> rule("default", true, "");
      case 5 -> rule("nestedUserQueue", true, rule("primaryGroup", true, ""));
      default -> "<rule name='default' queue='" + dice.oneOf(leaves) + "'/>";
    });
    xml.append("</queuePlacementPolicy>");
  }

  private String nestedRule() {
    String below = parents.isEmpty() ? "people" : dice.oneOf(parents);
    String inner = dice.oneOf(
        rule("primaryGroup", false, ""),
        rule("secondaryGroupExistingQueue", false, ""),
        "<rule name='default' create='false' queue='root." + below + "'/>");
    return rule("nestedUserQueue", dice.percent(80), inner);
  }

  private static String rule(String name, boolean create, String inner) {
    return "<rule name='" + name + (create ? "'" : "' create='false'") + (inner.isEmpty() ? "/>" : ">" + inner + "</rule>");
  }

  private void maybe(int percent, String name, Object value) {
    if (dice.percent(percent)) {
      element(name, value);
    }
  }

  private void element(String name, Object value) {
    xml.append('<').append(name).append('>').append(value).append("</").append(name).append('>');
  }
}
