package com.cloudera.sqoop.lib;

public final class BigDecimalSerializer extends org.apache.sqoop.lib.BigDecimalSerializer {
  private BigDecimalSerializer() {}
}
