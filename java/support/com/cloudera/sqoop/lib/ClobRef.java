package com.cloudera.sqoop.lib;

public class ClobRef extends org.apache.sqoop.lib.ClobRef {
  public ClobRef() {}

  public ClobRef(String characters) {
    super(characters);
  }

  public ClobRef(String file, long offset, long length) {
    super(file, offset, length);
  }

  public static ClobRef parse(String text) {
    return (ClobRef) org.apache.sqoop.lib.ClobRef.parse(text);
  }
}
