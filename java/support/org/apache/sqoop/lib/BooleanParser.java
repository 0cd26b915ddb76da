package org.apache.sqoop.lib;

import java.util.Arrays;
import java.util.Locale;

/** Any word that is not one of those for true is false. */
public class BooleanParser {
  protected BooleanParser() {}

  public static boolean valueOf(String text) {
    return text != null && Arrays.asList("true", "t", "yes", "on", "1").contains(text.toLowerCase(Locale.ROOT));
  }
}
