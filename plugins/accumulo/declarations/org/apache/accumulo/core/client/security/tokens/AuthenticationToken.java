package org.apache.accumulo.core.client.security.tokens;

public interface AuthenticationToken {}
