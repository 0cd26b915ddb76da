package org.apache.sqoop.lib;

import java.io.ByteArrayInputStream;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.InputStream;
import ladle.record.Bytes;
import ladle.record.LobLocation;
import org.apache.hadoop.io.BytesWritable;

/** A large object of bytes. */
public class BlobRef extends com.cloudera.sqoop.lib.LobRef<byte[], BytesWritable, InputStream> {
  public BlobRef() {
    this(new byte[0]);
  }

  public BlobRef(byte[] bytes) {
    super(bytes, null);
  }

  public BlobRef(String file, long offset, long length) {
    super(null, new LobLocation(file, offset, length));
  }

  /** Reads what toString writes. */
  public static BlobRef parse(String text) {
    LobLocation at = LobLocation.parse(text);
    return at == null
        ? new com.cloudera.sqoop.lib.BlobRef(Bytes.parse(text))
        : new com.cloudera.sqoop.lib.BlobRef(at.file, at.offset, at.length);
  }

  @Override
  protected InputStream streamOf(byte[] inline) {
    return new ByteArrayInputStream(inline);
  }

  @Override
  protected InputStream decode(InputStream external) {
    return external;
  }

  @Override
  protected boolean countsBytes() {
    return true;
  }

  @Override
  protected byte[] readInline(DataInput in) throws IOException {
    return Bytes.read(in);
  }

  @Override
  protected void writeInline(byte[] inline, DataOutput out) throws IOException {
    Bytes.write(inline, out);
  }

  @Override
  protected String print(byte[] inline) {
    return Bytes.print(inline);
  }
}
