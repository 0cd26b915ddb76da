package com.cloudera.sqoop.lib;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;

/** A large object in a SequenceFile. */
public final class LobSerializer {
  private LobSerializer() {}

  public static BlobRef readBlobFields(DataInput in) throws IOException {
    BlobRef object = new BlobRef();
    object.readFields(in);
    return object;
  }

  public static void writeBlob(BlobRef object, DataOutput out) throws IOException {
    object.write(out);
  }

  public static ClobRef readClobFields(DataInput in) throws IOException {
    ClobRef object = new ClobRef();
    object.readFields(in);
    return object;
  }

  public static void writeClob(ClobRef object, DataOutput out) throws IOException {
    object.write(out);
  }
}
