package oracle;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Makes the scenario of a seed. */
final class ScenarioGenerator {
  private static final List<int[]> SIZES =
      List.of(new int[] {1, 1}, new int[] {1, 1}, new int[] {2, 1}, new int[] {1, 2}, new int[] {3, 1}, new int[] {4, 2});

  /** In the first two it cannot matter which node a container goes to; in the last it does. */
  private enum Shape { ONE_NODE, ONE_SIZE, PACKED }

  private final long seed;
  private final Dice dice;
  private final Shape shape;
  private final int[] onlySize;
  private final int core;

  ScenarioGenerator(long seed) {
    this.seed = seed;
    dice = new Dice(seed);
    shape = dice.percent(10) ? Shape.PACKED : dice.percent(50) ? Shape.ONE_NODE : Shape.ONE_SIZE;
    onlySize = dice.oneOf(SIZES);
    core = dice.percent(25) ? 1 : 1000;
  }

  Scenario generate() {
    List<int[]> nodes = nodes();
    int[] total = {nodes.size() * nodes.get(0)[0], nodes.size() * nodes.get(0)[1]};
    int stages = shape == Shape.PACKED ? 1 : dice.between(2, 3);
    boolean preemption = stages > 1 && dice.percent(50);
    AllocationGenerator queues = new AllocationGenerator(dice, total, core, preemption);
    String allocations = queues.generate();
    List<int[]> sizes = nodes.stream().map(this::inVcores).toList();
    return new Scenario(seed, site(preemption), allocations, sizes, apps(queues, total, stages), core, stages);
  }

  private int[] inVcores(int[] size) {
    return new int[] {size[0], size[1] * core};
  }

  private List<int[]> nodes() {
    return switch (shape) {
      case ONE_NODE -> List.of(new int[] {dice.between(16, 48), dice.between(12, 36)});
      case PACKED -> Collections.nCopies(dice.between(2, 4), new int[] {dice.between(12, 20), dice.between(8, 14)});
      case ONE_SIZE -> {
        int slots = dice.between(4, 8);
        int[] size = {onlySize[0] * slots, onlySize[1] * slots};
        size[dice.between(0, 1)] += dice.between(0, 4);
        yield Collections.nCopies(dice.between(2, 4), size);
      }
    };
  }

  private Map<String, String> site(boolean preemption) {
    Map<String, String> site = new TreeMap<>();
    if (preemption) {
      site.put("preemption", "true");
      if (dice.percent(40)) {
        site.put("preemption.cluster-utilization-threshold", dice.oneOf("0", "0.5"));
      }
    }
    for (String flag : List.of("user-as-default-queue", "allow-undeclared-pools")) {
      if (dice.percent(25)) {
        site.put(flag, "false");
      }
    }
    if (dice.percent(4)) {
      site.put("sizebasedweight", "true");
    }
    return site;
  }

  /** Some arrive in the first stage and more in the second; in the third, one of the first leaves. */
  private List<Scenario.App> apps(AllocationGenerator queues, int[] total, int stages) {
    boolean masters = dice.percent(50);
    int first = stages == 1 ? dice.between(3, 7) : dice.between(1, 5);
    int count = first + (stages == 1 ? 0 : dice.between(1, 3));
    int leaver = stages == 3 ? dice.between(0, first - 1) : -1;
    List<Scenario.App> apps = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int[] master = shape == Shape.ONE_SIZE ? onlySize : dice.oneOf(SIZES.subList(0, 3));
      int[] worker = shape == Shape.ONE_SIZE ? onlySize : dice.oneOf(SIZES);
      int room = Math.min(total[0] / worker[0], total[1] / worker[1]);
      int workers = dice.between(1 + room / (2 * first + 1), Math.max(3, room * 2 / (first + 1)) + 2);
      apps.add(new Scenario.App(
          i < first ? 0 : 1, i == leaver ? 2 : null, dice.oneOf(Users.NAMES), queue(queues),
          masters ? inVcores(master) : null, inVcores(worker), workers));
    }
    return apps;
  }

  private String queue(AllocationGenerator queues) {
    if (dice.percent(78)) {
      return (dice.percent(50) ? "root." : "") + dice.oneOf(queues.leaves);
    }
    if (dice.percent(60)) {
      return null;
    }
    String parent = queues.parents.isEmpty() ? "new" : dice.oneOf(queues.parents);
    return dice.oneOf("adhoc", parent + ".adhoc", parent + ".adhoc", parent, dice.oneOf(queues.leaves) + ".below");
  }
}
