package ladle.record;

import com.cloudera.sqoop.lib.BlobRef;
import com.cloudera.sqoop.lib.LobSerializer;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.Date;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Time;
import java.sql.Timestamp;
import java.util.function.Function;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.sqoop.lib.BigDecimalSerializer;
import org.apache.sqoop.lib.BooleanParser;

/** How a value of each Java type is parsed, printed, kept in a SequenceFile and passed to JDBC. None is null. */
public enum FieldType {
  BOOLEAN(Boolean.class, BooleanParser::valueOf, DataInput::readBoolean, DataOutput::writeBoolean,
      ResultSet::getBoolean),
  INTEGER(Integer.class, Integer::valueOf, DataInput::readInt, DataOutput::writeInt, ResultSet::getInt),
  LONG(Long.class, Long::valueOf, DataInput::readLong, DataOutput::writeLong, ResultSet::getLong),
  FLOAT(Float.class, Float::valueOf, DataInput::readFloat, DataOutput::writeFloat, ResultSet::getFloat),
  DOUBLE(Double.class, Double::valueOf, DataInput::readDouble, DataOutput::writeDouble, ResultSet::getDouble),
  BIG_DECIMAL(BigDecimal.class, BigDecimal::new, BigDecimalSerializer::readFields,
      (out, value) -> BigDecimalSerializer.write(value, out), ResultSet::getBigDecimal),
  DATE(Date.class, Date::valueOf, in -> new Date(in.readLong()), FieldType::writeMillis, ResultSet::getDate),
  TIME(Time.class, ExactTime::of, in -> new Time(in.readLong()), FieldType::writeMillis, ResultSet::getTime),
  TIMESTAMP(Timestamp.class, Timestamp::valueOf, FieldType::readTimestamp, FieldType::writeTimestamp,
      ResultSet::getTimestamp),
  STRING(String.class, text -> text, Text::readString, Text::writeString, ResultSet::getString),
  BYTES(BytesWritable.class, text -> new BytesWritable(Bytes.parse(text)), in -> new BytesWritable(Bytes.read(in)),
      (out, bytes) -> Bytes.write(bytes.copyBytes(), out), (row, column) -> wrap(row, column, BytesWritable::new)),
  BLOB(BlobRef.class, BlobRef::parse, LobSerializer::readBlobFields, (out, blob) -> blob.write(out),
      (row, column) -> wrap(row, column, BlobRef::new));

  interface Decoder<T> {
    T read(DataInput in) throws IOException;
  }

  interface Encoder<T> {
    void write(DataOutput out, T value) throws IOException;
  }

  interface Fetcher<T> {
    T fetch(ResultSet row, int column) throws SQLException;
  }

  private final Class<?> javaClass;
  final Function<String, ?> parser;
  final Decoder<?> decoder;
  final Encoder<Object> encoder;
  final Fetcher<?> fetcher;

  <T> FieldType(
      Class<T> javaClass, Function<String, T> parser, Decoder<T> decoder, Encoder<T> encoder, Fetcher<T> fetcher) {
    this.javaClass = javaClass;
    this.parser = parser;
    this.decoder = decoder;
    this.encoder = (out, value) -> encoder.write(out, javaClass.cast(value));
    this.fetcher = fetcher;
  }

  /** Throws ClassCastException unless the value is null or of this type. */
  Object checked(Object value) {
    if (this == BLOB && value instanceof org.apache.sqoop.lib.BlobRef && !(value instanceof BlobRef)) {
      return copy(value);
    }
    return javaClass.cast(value);
  }

  /** An equal value that changes to this one do not reach. */
  Object copy(Object value) {
    switch (this) {
      case DATE:
      case TIME:
      case TIMESTAMP:
        return ((java.util.Date) value).clone();
      case BYTES:
        return new BytesWritable(((BytesWritable) value).copyBytes());
      case BLOB:
        org.apache.sqoop.lib.BlobRef blob = (org.apache.sqoop.lib.BlobRef) value;
        return blob.isExternal() ? BlobRef.parse(blob.toString()) : new BlobRef(blob.getData().clone());
      default:
        return value;
    }
  }

  String print(Object value, boolean plainDecimals) {
    if (this == BIG_DECIMAL && plainDecimals) {
      return ((BigDecimal) value).toPlainString();
    }
    return this == TIME ? ExactTime.print((Time) value) : value.toString();
  }

  /** Whether empty text is a value. For the other types it is NULL. */
  boolean mayBeEmpty() {
    return this == STRING || this == BYTES || this == BLOB;
  }

  void bind(PreparedStatement statement, int parameter, Object value) throws SQLException {
    if (this == BYTES) {
      statement.setBytes(parameter, ((BytesWritable) value).copyBytes());
    } else if (this == BLOB) {
      statement.setBytes(parameter, ((BlobRef) value).getData());
    } else if (this == TIME) {
      // Some drivers refuse a subclass in setObject.
      statement.setTime(parameter, (Time) value);
    } else {
      statement.setObject(parameter, value);
    }
  }

  private static <T> T wrap(ResultSet row, int column, Function<byte[], T> wrapper) throws SQLException {
    byte[] bytes = row.getBytes(column);
    return bytes == null ? null : wrapper.apply(bytes);
  }

  private static void writeMillis(DataOutput out, java.util.Date value) throws IOException {
    out.writeLong(value.getTime());
  }

  private static Timestamp readTimestamp(DataInput in) throws IOException {
    Timestamp value = new Timestamp(in.readLong());
    value.setNanos(in.readInt());
    return value;
  }

  private static void writeTimestamp(DataOutput out, Timestamp value) throws IOException {
    writeMillis(out, value);
    out.writeInt(value.getNanos());
  }
}
