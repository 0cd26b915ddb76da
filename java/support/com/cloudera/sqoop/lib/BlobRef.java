package com.cloudera.sqoop.lib;

public class BlobRef extends org.apache.sqoop.lib.BlobRef {
  public BlobRef() {}

  public BlobRef(byte[] bytes) {
    super(bytes);
  }

  public BlobRef(String file, long offset, long length) {
    super(file, offset, length);
  }

  public static BlobRef parse(String text) {
    return (BlobRef) org.apache.sqoop.lib.BlobRef.parse(text);
  }
}
