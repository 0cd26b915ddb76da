package com.cloudera.sqoop.lib;

import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

public class LargeObjectLoader extends org.apache.sqoop.lib.LargeObjectLoader {
  public LargeObjectLoader(Configuration conf, Path directory) throws IOException {
    super(conf, directory);
  }

  @Override
  public BlobRef readBlobRef(int column, ResultSet row) throws IOException, InterruptedException, SQLException {
    return (BlobRef) super.readBlobRef(column, row);
  }

  @Override
  public ClobRef readClobRef(int column, ResultSet row) throws IOException, InterruptedException, SQLException {
    return (ClobRef) super.readClobRef(column, row);
  }
}
