package org.apache.sqoop.lib;

import java.math.BigDecimal;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import org.apache.hadoop.io.BytesWritable;

/** How the classes that Sqoop generated pass values to and from JDBC. Any value may be null. */
public class JdbcWritableBridge {
  private interface Setter<T> {
    void set(int parameter, T value) throws SQLException;
  }

  protected JdbcWritableBridge() {}

  public static Boolean readBoolean(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getBoolean(column), row);
  }

  public static void writeBoolean(Boolean value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setBoolean);
  }

  public static Integer readInteger(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getInt(column), row);
  }

  public static void writeInteger(Integer value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setInt);
  }

  public static Long readLong(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getLong(column), row);
  }

  public static void writeLong(Long value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setLong);
  }

  public static Float readFloat(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getFloat(column), row);
  }

  public static void writeFloat(Float value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setFloat);
  }

  public static Double readDouble(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getDouble(column), row);
  }

  public static void writeDouble(Double value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setDouble);
  }

  public static BigDecimal readBigDecimal(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getBigDecimal(column), row);
  }

  public static void writeBigDecimal(BigDecimal value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setBigDecimal);
  }

  public static Date readDate(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getDate(column), row);
  }

  public static void writeDate(Date value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setDate);
  }

  public static Time readTime(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getTime(column), row);
  }

  public static void writeTime(Time value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setTime);
  }

  public static Timestamp readTimestamp(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getTimestamp(column), row);
  }

  public static void writeTimestamp(Timestamp value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setTimestamp);
  }

  public static String readString(int column, ResultSet row) throws SQLException {
    return unlessNull(row.getString(column), row);
  }

  public static void writeString(String value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value, parameter, type, to, to::setString);
  }

  public static BytesWritable readBytesWritable(int column, ResultSet row) throws SQLException {
    byte[] bytes = row.getBytes(column);
    return bytes == null ? null : new BytesWritable(bytes);
  }

  public static void writeBytesWritable(BytesWritable value, int parameter, int type, PreparedStatement to)
      throws SQLException {
    bind(value == null ? null : value.copyBytes(), parameter, type, to, to::setBytes);
  }

  /** Null, since LargeObjectLoader reads it. */
  public static BlobRef readBlobRef(int column, ResultSet row) throws SQLException {
    return null;
  }

  public static void writeBlobRef(BlobRef value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value == null ? null : value.getData(), parameter, type, to, to::setBytes);
  }

  /** Null, since LargeObjectLoader reads it. */
  public static ClobRef readClobRef(int column, ResultSet row) throws SQLException {
    return null;
  }

  public static void writeClobRef(ClobRef value, int parameter, int type, PreparedStatement to) throws SQLException {
    bind(value == null ? null : value.getData(), parameter, type, to, to::setString);
  }

  private static <T> T unlessNull(T value, ResultSet row) throws SQLException {
    return row.wasNull() ? null : value;
  }

  private static <T> void bind(T value, int parameter, int type, PreparedStatement to, Setter<T> setter)
      throws SQLException {
    if (value == null) {
      to.setNull(parameter, type);
    } else {
      setter.set(parameter, value);
    }
  }
}
