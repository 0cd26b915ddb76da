package org.apache.accumulo.core.security;

public class ColumnVisibility {
  public ColumnVisibility(String expression) {}
}
