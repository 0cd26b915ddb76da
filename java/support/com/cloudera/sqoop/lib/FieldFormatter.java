package com.cloudera.sqoop.lib;

public final class FieldFormatter extends org.apache.sqoop.lib.FieldFormatter {
  private FieldFormatter() {}

  public static String escapeAndEnclose(String value, DelimiterSet delimiters) {
    return org.apache.sqoop.lib.FieldFormatter.escapeAndEnclose(value, delimiters);
  }

  public static String hiveStringDropDelims(String value, DelimiterSet delimiters) {
    return org.apache.sqoop.lib.FieldFormatter.hiveStringDropDelims(value, delimiters);
  }

  public static String hiveStringReplaceDelims(String value, String replacement, DelimiterSet delimiters) {
    return org.apache.sqoop.lib.FieldFormatter.hiveStringReplaceDelims(value, replacement, delimiters);
  }
}
