package ladle.bridge;

import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.TimeZone;

/**
 * Gets and sets the dates and times of one column as calendar fields, which for an instant are those in UTC. Drivers
 * that refuse java.time are given a calendar in UTC, where no hour is skipped.
 */
final class Times {
  private static final LocalDate EPOCH = LocalDate.ofEpochDay(0);

  private final Form form;
  private final Calendar calendar = new GregorianCalendar(TimeZone.getTimeZone("UTC"));
  private boolean hasJavaTime;
  private boolean lacksJavaTime;

  Times(Form form, boolean byCalendar) {
    this.form = form;
    lacksJavaTime = byCalendar;
  }

  LocalDateTime get(ResultSet rows, int index) throws SQLException {
    if (!lacksJavaTime) {
      try {
        LocalDateTime fields = getJavaTime(rows, index);
        hasJavaTime |= fields != null;
        return fields;
      } catch (SQLException | RuntimeException | AbstractMethodError refusal) {
        // Some drivers fail on NULL alone.
        if (refusal instanceof NullPointerException && rows.getObject(index) == null) {
          return null;
        }
        if (hasJavaTime) {
          throw refusal;
        }
        lacksJavaTime = true;
      }
    }
    return getByCalendar(rows, index);
  }

  void set(PreparedStatement statement, int index, LocalDateTime fields) throws SQLException {
    if (!lacksJavaTime) {
      try {
        statement.setObject(index, asJavaTime(fields));
        hasJavaTime = true;
        return;
      } catch (SQLException | RuntimeException refusal) {
        if (hasJavaTime) {
          throw refusal;
        }
        lacksJavaTime = true;
      }
    }
    setByCalendar(statement, index, fields);
  }

  private LocalDateTime getJavaTime(ResultSet rows, int index) throws SQLException {
    switch (form) {
      case DATE:
        LocalDate date = rows.getObject(index, LocalDate.class);
        return date == null ? null : date.atStartOfDay();
      case TIME:
        LocalTime time = rows.getObject(index, LocalTime.class);
        return time == null ? null : time.atDate(EPOCH);
      case TIMESTAMP:
        return rows.getObject(index, LocalDateTime.class);
      default:
        OffsetDateTime instant = rows.getObject(index, OffsetDateTime.class);
        return instant == null ? null : instant.withOffsetSameInstant(ZoneOffset.UTC).toLocalDateTime();
    }
  }

  private Object asJavaTime(LocalDateTime fields) {
    switch (form) {
      case DATE:
        return fields.toLocalDate();
      case TIME:
        return fields.toLocalTime();
      case TIMESTAMP:
        return fields;
      default:
        return fields.atOffset(ZoneOffset.UTC);
    }
  }

  private LocalDateTime getByCalendar(ResultSet rows, int index) throws SQLException {
    java.util.Date value =
        form == Form.DATE
            ? rows.getDate(index, calendar)
            : form == Form.TIME ? rows.getTime(index, calendar) : rows.getTimestamp(index, calendar);
    if (value == null) {
      return null;
    }
    LocalTime time = Instant.ofEpochMilli(value.getTime()).atOffset(ZoneOffset.UTC).toLocalTime();
    if (value instanceof Timestamp) {
      time = time.withNano(((Timestamp) value).getNanos());
    }
    if (form == Form.TIME) {
      return time.atDate(EPOCH);
    }
    // Before 1582 the calendar is Julian, so its fields count and not its milliseconds.
    calendar.setTime(value);
    int year = calendar.get(Calendar.YEAR);
    return time.atDate(
        LocalDate.of(
            calendar.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - year : year,
            calendar.get(Calendar.MONTH) + 1,
            calendar.get(Calendar.DAY_OF_MONTH)));
  }

  private void setByCalendar(PreparedStatement statement, int index, LocalDateTime fields) throws SQLException {
    // A driver may keep the calendar until the batch runs.
    Calendar own = (Calendar) calendar.clone();
    own.clear();
    own.set(fields.getYear(), fields.getMonthValue() - 1, fields.getDayOfMonth());
    long millis = own.getTimeInMillis() + fields.toLocalTime().toNanoOfDay() / 1_000_000;
    if (own.get(Calendar.DAY_OF_MONTH) != fields.getDayOfMonth()) {
      throw new SQLException("The driver's calendar has no day " + fields.toLocalDate(), "22008");
    }
    if (form == Form.TIME && fields.getNano() % 1_000_000 != 0) {
      throw new SQLException("The driver's times end at milliseconds", "22008");
    }
    if (form == Form.DATE) {
      statement.setDate(index, new Date(millis), own);
    } else if (form == Form.TIME) {
      statement.setTime(index, new Time(millis), own);
    } else {
      Timestamp timestamp = new Timestamp(millis);
      timestamp.setNanos(fields.getNano());
      statement.setTimestamp(index, timestamp, own);
    }
  }
}
