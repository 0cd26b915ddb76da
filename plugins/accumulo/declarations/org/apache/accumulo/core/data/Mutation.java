package org.apache.accumulo.core.data;

import org.apache.accumulo.core.security.ColumnVisibility;

public class Mutation {
  public Mutation(byte[] row) {}

  public native void put(byte[] family, byte[] qualifier, ColumnVisibility visibility, byte[] value);

  public native void putDelete(byte[] family, byte[] qualifier, ColumnVisibility visibility);
}
