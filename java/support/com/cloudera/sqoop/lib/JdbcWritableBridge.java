package com.cloudera.sqoop.lib;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

public final class JdbcWritableBridge extends org.apache.sqoop.lib.JdbcWritableBridge {
  private JdbcWritableBridge() {}

  public static BlobRef readBlobRef(int column, ResultSet row) throws SQLException {
    return null;
  }

  public static void writeBlobRef(BlobRef value, int parameter, int type, PreparedStatement to) throws SQLException {
    org.apache.sqoop.lib.JdbcWritableBridge.writeBlobRef(value, parameter, type, to);
  }

  public static ClobRef readClobRef(int column, ResultSet row) throws SQLException {
    return null;
  }

  public static void writeClobRef(ClobRef value, int parameter, int type, PreparedStatement to) throws SQLException {
    org.apache.sqoop.lib.JdbcWritableBridge.writeClobRef(value, parameter, type, to);
  }
}
