package org.apache.sqoop.lib;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import ladle.record.LobLocation;
import org.apache.hadoop.io.Text;

/** A large object of characters, which a LobFile holds as UTF-8. */
public class ClobRef extends com.cloudera.sqoop.lib.LobRef<String, String, Reader> {
  public ClobRef() {
    this("");
  }

  public ClobRef(String characters) {
    super(characters, null);
  }

  public ClobRef(String file, long offset, long length) {
    super(null, new LobLocation(file, offset, length));
  }

  /** Reads what toString writes. */
  public static ClobRef parse(String text) {
    LobLocation at = LobLocation.parse(text);
    return at == null
        ? new com.cloudera.sqoop.lib.ClobRef(text)
        : new com.cloudera.sqoop.lib.ClobRef(at.file, at.offset, at.length);
  }

  @Override
  protected Reader streamOf(String inline) {
    return new StringReader(inline);
  }

  @Override
  protected Reader decode(InputStream external) {
    return new InputStreamReader(external, StandardCharsets.UTF_8);
  }

  @Override
  protected boolean countsBytes() {
    return false;
  }

  @Override
  protected String readInline(DataInput in) throws IOException {
    return Text.readString(in);
  }

  @Override
  protected void writeInline(String inline, DataOutput out) throws IOException {
    Text.writeString(out, inline);
  }

  @Override
  protected String print(String inline) {
    return inline;
  }
}
