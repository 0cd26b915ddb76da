package com.cloudera.sqoop.lib;

import java.io.IOException;
import java.sql.SQLException;

/** A subclass overrides one of each pair of methods: Sqoop 1.4.7's take this package's types, and ours the other's. */
public abstract class SqoopRecord extends org.apache.sqoop.lib.SqoopRecord {
  public String toString(DelimiterSet delimiters) {
    return toString(delimiters, true);
  }

  public String toString(DelimiterSet delimiters, boolean terminated) {
    return toString((org.apache.sqoop.lib.DelimiterSet) delimiters, terminated);
  }

  @Override
  public String toString(org.apache.sqoop.lib.DelimiterSet delimiters, boolean terminated) {
    return toString(delimiters.copy(), terminated);
  }

  public void loadLargeObjects(LargeObjectLoader loader) throws SQLException, IOException, InterruptedException {
    loadLargeObjects((org.apache.sqoop.lib.LargeObjectLoader) loader);
  }

  @Override
  public void loadLargeObjects(org.apache.sqoop.lib.LargeObjectLoader loader)
      throws SQLException, IOException, InterruptedException {
    loadLargeObjects(new LargeObjectLoader(null, null));
  }
}
