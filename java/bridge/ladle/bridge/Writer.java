package ladle.bridge;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Types;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** A prepared statement, and which column of a row each of its parameters takes. */
final class Writer {
  final PreparedStatement statement;
  private final boolean byCalendar;
  private final int[] columns;
  private final int[] nullTypes;
  private final Times[] times;
  private final Form[] forms;
  private final Object[] values;

  Writer(Connection connection, Message request, boolean byCalendar) throws SQLException {
    this.byCalendar = byCalendar;
    String sql = request.takeText();
    statement = request.takeFlag() ? connection.prepareCall(sql) : connection.prepareStatement(sql);
    forms = new Form[request.takeInt()];
    values = new Object[forms.length];
    columns = new int[request.takeInt()];
    nullTypes = new int[columns.length];
    times = new Times[columns.length];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = request.takeInt();
      nullTypes[i] = request.takeInt();
    }
  }

  /** Returns the driver's count for each row. */
  int[] write(Message request) throws SQLException {
    boolean batched = request.takeFlag();
    int[] counts = new int[request.takeInt()];
    if (batched) {
      statement.clearBatch();
    }
    for (int row = 0; row < counts.length; row++) {
      for (int i = 0; i < forms.length; i++) {
        forms[i] = Form.ALL[request.takeByte()];
        values[i] = take(forms[i], request);
      }
      for (int i = 0; i < columns.length; i++) {
        bind(i, forms[columns[i]], values[columns[i]]);
      }
      if (batched) {
        statement.addBatch();
      } else {
        counts[row] = Session.lastCount(statement, statement.execute());
      }
    }
    return batched ? statement.executeBatch() : counts;
  }

  private static Object take(Form form, Message row) {
    if (form == Form.NULL) {
      return null;
    }
    if (form.width == 0) {
      return form == Form.BYTES || form == Form.BLOB ? row.takeBytes() : row.takeText();
    }
    long number = row.takeLong();
    return form.width == Long.BYTES ? number : LocalDateTime.ofEpochSecond(number, row.takeInt(), ZoneOffset.UTC);
  }

  private void bind(int parameter, Form form, Object value) throws SQLException {
    int index = parameter + 1;
    switch (form) {
      case NULL:
        statement.setNull(index, nullTypes[parameter]);
        break;
      case TEXT:
      case CLOB:
        statement.setString(index, (String) value);
        break;
      case NATIONAL:
        statement.setNString(index, (String) value);
        break;
      case UNTYPED:
        statement.setObject(index, value, Types.OTHER);
        break;
      case BYTES:
      case BLOB:
        statement.setBytes(index, (byte[]) value);
        break;
      case DECIMAL:
        bindDecimal(index, (String) value);
        break;
      case BOOLEAN:
        statement.setBoolean(index, (Long) value != 0);
        break;
      case LONG:
        statement.setLong(index, (Long) value);
        break;
      case FLOAT:
        statement.setFloat(index, (float) Double.longBitsToDouble((Long) value));
        break;
      case DOUBLE:
        statement.setDouble(index, Double.longBitsToDouble((Long) value));
        break;
      default:
        if (times[parameter] == null) {
          times[parameter] = new Times(form, byCalendar);
        }
        times[parameter].set(statement, index, (LocalDateTime) value);
    }
  }

  // NaN and the infinities are for the database to take or refuse.
  private void bindDecimal(int index, String text) throws SQLException {
    if (Character.isDigit(text.charAt(text.length() - 1))) {
      statement.setBigDecimal(index, new BigDecimal(text));
    } else {
      statement.setString(index, text);
    }
  }
}
