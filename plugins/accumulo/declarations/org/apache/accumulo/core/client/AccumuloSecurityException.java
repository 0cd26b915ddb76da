package org.apache.accumulo.core.client;

public class AccumuloSecurityException extends Exception {
  private static final long serialVersionUID = 1;
}
