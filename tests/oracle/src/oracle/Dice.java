package oracle;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Seeded choices. java.util.Random is specified exactly, so a seed means the same on every JVM. */
final class Dice {
  private final Random random;

  Dice(long seed) {
    // Neighbouring seeds would begin with nearly the same numbers.
    random = new Random(seed * 0x9E3779B97F4A7C15L);
  }

  boolean percent(int chance) {
    return random.nextInt(100) < chance;
  }

  int between(int lowest, int highest) {
    return lowest + random.nextInt(highest - lowest + 1);
  }

  String oneOf(String... choices) {
    return oneOf(List.of(choices));
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  <T> List<T> some(List<T> choices, int count) {
    List<T> shuffled = new ArrayList<>(choices);
    Collections.shuffle(shuffled, random);
    return shuffled.subList(0, count);
  }
}
