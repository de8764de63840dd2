package oracle;

import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;

/** Reaches members that Hadoop does not make public. */
final class Private {
  private Private() {}

  @SuppressWarnings("unchecked")
  static <T> T get(Object target, String field) {
    try {
      return (T) FieldUtils.readField(target, field, true);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  static void set(Object target, String field, Object value) {
    try {
      FieldUtils.writeField(target, field, value, true);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  @SuppressWarnings("unchecked")
  static <T> T call(Object target, String method, Object... arguments) {
    try {
      return (T) MethodUtils.invokeMethod(target, true, method, arguments);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
