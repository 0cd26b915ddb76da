package org.apache.accumulo.core.client.security.tokens;

public class PasswordToken implements AuthenticationToken {
  public PasswordToken(CharSequence password) {}
}
