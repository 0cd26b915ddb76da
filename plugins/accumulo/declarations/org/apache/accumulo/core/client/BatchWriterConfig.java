package org.apache.accumulo.core.client;

public class BatchWriterConfig {
  public native BatchWriterConfig setMaxMemory(long bytes);

  public native BatchWriterConfig setMaxLatency(long latency, java.util.concurrent.TimeUnit unit);
}
