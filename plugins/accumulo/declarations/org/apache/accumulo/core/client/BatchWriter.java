package org.apache.accumulo.core.client;

import org.apache.accumulo.core.data.Mutation;

public interface BatchWriter {
  void addMutation(Mutation mutation) throws Exception;

  void close() throws Exception;
}
