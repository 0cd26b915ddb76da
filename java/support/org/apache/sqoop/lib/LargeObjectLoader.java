package org.apache.sqoop.lib;

import java.io.Closeable;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Reads large objects from JDBC. It keeps each in memory whatever its size, so it opens no file. */
public class LargeObjectLoader implements Closeable {
  public static final long DEFAULT_MAX_LOB_LENGTH = 16 << 20;
  public static final String MAX_INLINE_LOB_LEN_KEY = "sqoop.inline.lob.length.max";

  public LargeObjectLoader(Configuration conf, Path directory) throws IOException {}

  public BlobRef readBlobRef(int column, ResultSet row)
      throws IOException, InterruptedException, SQLException {
    byte[] bytes = row.getBytes(column);
    return bytes == null ? null : new com.cloudera.sqoop.lib.BlobRef(bytes);
  }

  public ClobRef readClobRef(int column, ResultSet row)
      throws IOException, InterruptedException, SQLException {
    String characters = row.getString(column);
    return characters == null ? null : new com.cloudera.sqoop.lib.ClobRef(characters);
  }

  @Override
  public void close() throws IOException {}
}
