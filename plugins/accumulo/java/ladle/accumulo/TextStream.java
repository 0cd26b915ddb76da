package ladle.accumulo;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** An Arrow IPC stream whose columns are all strings. Arrow's own jars would clash with those of Accumulo. */
final class TextStream {
  // The numbers of fields in Arrow's Message and RecordBatch, which are FlatBuffers.
  private static final int HEADER_TYPE = 1;
  private static final int HEADER = 2;
  private static final int BODY_LENGTH = 3;
  private static final int ROWS = 0;
  private static final int BUFFERS = 2;
  private static final int RECORD_BATCH = 3;

  private final DataInputStream in;
  private ByteBuffer message;
  private ByteBuffer body;
  /** Where the message lists each column's validity, offsets and bytes. */
  private int buffers;

  TextStream(DataInputStream in) {
    this.in = in;
  }

  /** Goes on to the next batch and returns its count of rows, or -1 at the end. */
  int next() throws IOException {
    while (true) {
      int size = read(8).getInt(4);
      if (size == 0) {
        return -1;
      }
      message = read(size);
      int root = follow(0);
      body = read(Math.toIntExact(number(root, BODY_LENGTH)));
      if (message.get(field(root, HEADER_TYPE)) == RECORD_BATCH) {
        int batch = follow(field(root, HEADER));
        buffers = follow(field(batch, BUFFERS)) + 4;
        return Math.toIntExact(number(batch, ROWS));
      }
    }
  }

  /** Null for NULL. */
  byte[] get(int column, int row) {
    int validity = buffers + 48 * column;
    boolean hasNulls = message.getLong(validity + 8) > 0;
    if (hasNulls && (body.get(message.getInt(validity) + row / 8) >> (row % 8) & 1) == 0) {
      return null;
    }
    int offset = message.getInt(validity + 16) + 4 * row;
    int bytes = message.getInt(validity + 32);
    return Arrays.copyOfRange(body.array(), bytes + body.getInt(offset), bytes + body.getInt(offset + 4));
  }

  private ByteBuffer read(int size) throws IOException {
    byte[] bytes = new byte[size];
    in.readFully(bytes);
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private int follow(int reference) {
    return reference + message.getInt(reference);
  }

  /** Where a table has that field, or 0 if it has its default. */
  private int field(int table, int number) {
    int layout = table - message.getInt(table);
    int entry = 4 + 2 * number;
    int offset = entry < message.getShort(layout) ? message.getShort(layout + entry) : 0;
    return offset == 0 ? 0 : table + offset;
  }

  private long number(int table, int number) {
    int at = field(table, number);
    return at == 0 ? 0 : message.getLong(at);
  }
}
