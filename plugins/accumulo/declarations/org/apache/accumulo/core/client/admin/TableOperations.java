package org.apache.accumulo.core.client.admin;

public interface TableOperations {
  boolean exists(String table);

  void create(String table) throws Exception;
}
