package com.cloudera.sqoop.lib;

public final class BooleanParser extends org.apache.sqoop.lib.BooleanParser {
  private BooleanParser() {}
}
