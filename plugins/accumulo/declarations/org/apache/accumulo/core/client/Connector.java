package org.apache.accumulo.core.client;

import org.apache.accumulo.core.client.admin.TableOperations;

public abstract class Connector {
  public abstract BatchWriter createBatchWriter(String table, BatchWriterConfig config) throws Exception;

  public abstract TableOperations tableOperations();
}
