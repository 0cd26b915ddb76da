package ladle.accumulo;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.accumulo.core.client.AccumuloSecurityException;
import org.apache.accumulo.core.client.BatchWriter;
import org.apache.accumulo.core.client.BatchWriterConfig;
import org.apache.accumulo.core.client.Connector;
import org.apache.accumulo.core.client.TableExistsException;
import org.apache.accumulo.core.client.ZooKeeperInstance;
import org.apache.accumulo.core.client.security.tokens.PasswordToken;
import org.apache.accumulo.core.data.Mutation;
import org.apache.accumulo.core.security.ColumnVisibility;

/** The target, through the calls that Accumulo 1 and 2 have in common. A user's mistake is an IllegalArgumentException. */
final class Table {
  private final Map<?, ?> options;
  private final String name;
  private final byte[] family;
  private final ColumnVisibility visibility;
  private final BatchWriterConfig buffering;
  private final Connector connector;

  /** Logs in, and changes nothing. */
  Table(Map<?, ?> options) throws Exception {
    this.options = options;
    name = option("table", "");
    family = utf8(option("column-family", ""));
    try {
      visibility = new ColumnVisibility(option("visibility", ""));
    } catch (IllegalArgumentException malformed) {
      throw new IllegalArgumentException("--accumulo-visibility is malformed: " + malformed.getMessage().split("\n")[0]);
    }
    buffering = new BatchWriterConfig()
        .setMaxMemory(Long.parseLong(option("batch-size", "10240000")))
        .setMaxLatency(Long.parseLong(option("max-latency", "5000")), TimeUnit.MILLISECONDS);
    try {
      connector = new ZooKeeperInstance(option("instance", ""), option("zookeepers", ""))
          .getConnector(option("user", ""), new PasswordToken(option("password", "")));
    } catch (AccumuloSecurityException refusal) {
      throw new IllegalArgumentException("Accumulo refuses the login: " + refusal.getMessage());
    }
    if (!connector.tableOperations().exists(name) && !Boolean.TRUE.equals(options.get("accumulo-create-table"))) {
      throw new IllegalArgumentException("There is no table " + name + ". --accumulo-create-table creates it.");
    }
  }

  /** The stream has each row's key, and then the columns. Returns the count of rows, once the servers have them all. */
  long write(List<?> columns, List<?> key, TextStream rows) throws Exception {
    boolean isNew = createIfMissing();
    byte[][] qualifiers = columns.stream().map(column -> utf8((String) column)).toArray(byte[][]::new);
    boolean[] inKey = new boolean[qualifiers.length];
    key.forEach(column -> inKey[columns.indexOf(column)] = true);
    BatchWriter writer = connector.createBatchWriter(name, buffering);
    long written = 0;
    for (int count; (count = rows.next()) >= 0; written += count) {
      for (int row = 0; row < count; row++) {
        writer.addMutation(mutation(rows, row, qualifiers, inKey, isNew));
      }
    }
    writer.close();
    return written;
  }

  private Mutation mutation(TextStream rows, int row, byte[][] qualifiers, boolean[] inKey, boolean isNew) {
    Mutation mutation = new Mutation(rows.get(0, row));
    boolean hasCell = false;
    for (int i = 0; i < qualifiers.length; i++) {
      byte[] value = inKey[i] ? null : rows.get(i + 1, row);
      if (value != null) {
        mutation.put(family, qualifiers[i], visibility, value);
        hasCell = true;
      } else if (!isNew && !inKey[i]) {
        mutation.putDelete(family, qualifiers[i], visibility);
      }
    }
    // Accumulo has no row without a cell.
    for (int i = 0; i < qualifiers.length && !hasCell; i++) {
      if (inKey[i]) {
        mutation.put(family, qualifiers[i], visibility, rows.get(i + 1, row));
      }
    }
    return mutation;
  }

  private boolean createIfMissing() throws Exception {
    if (connector.tableOperations().exists(name)) {
      return false;
    }
    try {
      connector.tableOperations().create(name);
      return true;
    } catch (TableExistsException byAnotherJob) {
      return false;
    }
  }

  private String option(String word, String usual) {
    Object value = options.get("accumulo-" + word);
    return value == null ? usual : (String) value;
  }

  private static byte[] utf8(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
