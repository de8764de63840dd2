package oracle;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.Groups;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.apache.log4j.Level;
import org.apache.log4j.LogManager;

/** Prints JSON, an object a line. oracle.sh builds and runs it. */
public final class Main {
  private record About(String hadoop, Map<String, List<String>> groups) {}

  private static final int SCENARIOS_PER_FILE = 12;
  private static final Gson JSON = new GsonBuilder().disableHtmlEscaping().create();

  private Main() {}

  /** Exits explicitly, since Hadoop leaves timer threads behind. */
  public static void main(String[] args) {
    try {
      run(args);
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String[] args) throws Exception {
    LogManager.getLoggerRepository().setThreshold(Level.OFF);
    ResourceUtils.resetResourceTypes(Cluster.configuration());
    Groups.getUserToGroupsMappingService(Cluster.configuration());
    UserGroupInformation.setConfiguration(Cluster.configuration());
    UserGroupInformation.setLoginUser(UserGroupInformation.createRemoteUser("yarn"));
    switch (args[0]) {
      case "about" -> print(new About(VersionInfo.getVersion(), Users.GROUPS));
      case "scenarios" -> {
        for (long seed = Long.parseLong(args[1]); seed <= Long.parseLong(args[2]); seed++) {
          print(record(new ScenarioGenerator(seed).generate()));
        }
      }
      case "capacity" -> {
        for (long seed = Long.parseLong(args[1]); seed <= Long.parseLong(args[2]); seed++) {
          print(CapacityRun.record(seed));
        }
      }
      case "capacity-files" -> {
        for (int i = 1; i < args.length; i++) {
          // A file keeps its seeds when others are added.
          long first = 1_000_000 + Math.floorMod(Path.of(args[i]).getFileName().toString().hashCode(), 90_000) * 100L;
          for (long seed = first; seed < first + SCENARIOS_PER_FILE; seed++) {
            print(CapacityRun.play(CapacityGenerator.forFile(seed, args[i])));
          }
        }
      }
      case "fixtures" -> {
        for (int i = 1; i < args.length; i++) {
          print(Fixtures.load(Path.of(args[i])));
        }
      }
      case "bench" -> print(
          new Benchmark(args[1].equals("capacity"), Integer.parseInt(args[2]), Integer.parseInt(args[3]), Integer.parseInt(args[4]))
              .warmUpAndRun());
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    }
  }

  private static Run.Recording record(Scenario scenario) throws Exception {
    try {
      return Run.record(scenario);
    } catch (RuntimeException failure) {
      throw new Exception("in " + JSON.toJson(scenario), failure);
    }
  }

  private static void print(Object value) {
    System.out.println(JSON.toJson(value));
  }
}
