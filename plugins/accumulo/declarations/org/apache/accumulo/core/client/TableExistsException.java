package org.apache.accumulo.core.client;

public class TableExistsException extends Exception {
  private static final long serialVersionUID = 1;
}
