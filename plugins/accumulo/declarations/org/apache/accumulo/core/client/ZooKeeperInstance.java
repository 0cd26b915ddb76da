package org.apache.accumulo.core.client;

import org.apache.accumulo.core.client.security.tokens.AuthenticationToken;

public class ZooKeeperInstance {
  public ZooKeeperInstance(String instance, String servers) {}

  public native Connector getConnector(String user, AuthenticationToken token) throws Exception;
}
