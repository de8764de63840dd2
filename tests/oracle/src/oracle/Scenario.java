package oracle;

import java.util.List;
import java.util.Map;
import org.apache.hadoop.yarn.api.records.Resource;

/**
 * What is done to a cluster. Sizes are {GiB, vcores}.
 *
 * @param site properties of yarn-site.xml, less the prefix "yarn.scheduler.fair."
 * @param core how many vcores one core is; at 1,000 YARN's rounding to whole vcores hides nothing
 * @param stages how many stages there are; each begins with arrivals and departures and then settles
 */
record Scenario(long seed, Map<String, String> site, String allocations, List<int[]> nodes, List<App> apps, int core,
    int stages) {
  /**
   * @param queue the queue asked for; null if none
   * @param master null for an unmanaged master, which takes no container
   * @param leaves the stage at which it is killed; null if never
   */
  record App(int arrives, Integer leaves, String user, String queue, int[] master, int[] worker, int count) {}

  static Resource resource(int[] size) {
    return size == null ? null : Resource.newInstance(size[0] * 1024L, size[1]);
  }
}
