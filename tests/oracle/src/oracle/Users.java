package oracle;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The users of every scenario and fixture. */
final class Users {
  /** The first of a user's groups is the primary one. */
  static final SortedMap<String, List<String>> GROUPS = new TreeMap<>(Map.of(
      "ann", List.of("dev", "ops"),
      "bob", List.of("ops"),
      "cy", List.of("staff", "bi", "dev"),
      "d.lee", List.of("bi", "etl"),
      "eve", List.of("ext.guests")));

  static final List<String> NAMES = List.copyOf(GROUPS.keySet());

  private Users() {}

  static String staticMapping() {
    return NAMES.stream().map(user -> user + "=" + String.join(",", GROUPS.get(user))).collect(Collectors.joining(";"));
  }
}
