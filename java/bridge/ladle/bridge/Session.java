package ladle.bridge;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** One JDBC connection, which does what arrives on one pipe and answers on another. It decides nothing. */
final class Session implements Closeable {
  // These four are in the order of their namesakes in src/db/jdbc/protocol.h and src/db/connection.h.
  private enum Request { CONNECT, DESCRIBE, EXECUTE, LIST, FETCH, BEGIN, STEP, PREPARE, WRITE, CLOSE }

  private enum Reply { DONE, ROWS, FAILED }

  private enum Listing { TABLES, COLUMNS, PRIMARY_KEY, UNIQUE_KEYS, FOREIGN_KEYS, PARAMETERS, SCHEMAS, CATALOGS }

  private enum Step { COMMIT, ROLL_BACK, SET_SAVEPOINT, RETURN_TO_SAVEPOINT, RELEASE_SAVEPOINT }

  interface Action {
    void run() throws SQLException;
  }

  private interface Question<T> {
    T ask() throws SQLException;
  }

  private static final int BATCH_BYTES = 256 << 10;
  private static final int FETCH_BYTES = 2 << 20;

  private final DataInputStream in;
  private final OutputStream out;
  private final Message reply = new Message();
  private final List<Writer> writers = new ArrayList<>();
  private Connection connection;
  private boolean byCalendar;
  private Savepoint savepoint;
  private ResultSet rows;
  private Statement statement;

  // Requests are numbered, so that a cancellation that comes late cannot hit the next one.
  private long current;
  private volatile long cancelled = -1;
  private Statement running;

  Session(DataInputStream in, OutputStream out) {
    this.in = in;
    this.out = out;
  }

  /** For the parts of JDBC that drivers leave out, and that we can do without. */
  static void ifSupported(Action action) {
    try {
      action.run();
    } catch (SQLException | UnsupportedOperationException | AbstractMethodError ignored) {
      // A broken connection shows at the next statement.
    }
  }

  /** As ifSupported, for an answer. */
  private static <T> T answerOr(T fallback, Question<T> question) {
    try {
      return question.ask();
    } catch (SQLException | UnsupportedOperationException | AbstractMethodError unsupported) {
      return fallback;
    }
  }

  /** Goes through a statement's results. The counts of its triggers come before its own. */
  static int lastCount(Statement statement, boolean startsWithRows) throws SQLException {
    int last = startsWithRows ? -1 : statement.getUpdateCount();
    boolean several = answerOr(false, () -> statement.getConnection().getMetaData().supportsMultipleResultSets());
    while (several) {
      if (!statement.getMoreResults()) {
        int count = statement.getUpdateCount();
        if (count == -1) {
          break;
        }
        last = count;
      }
    }
    return last;
  }

  void serve() throws IOException {
    for (Request type = null; type != Request.CLOSE; ) {
      Message request = Message.receive(in);
      type = Request.values()[request.takeInt()];
      begin(request.takeLong());
      try {
        reply.start(Reply.DONE.ordinal());
        answer(type, request);
      } catch (Exception | LinkageError | OutOfMemoryError failure) {
        ifSupported(this::closeResult);
        explain(failure);
      }
      watch(null);
      reply.send(out);
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
    in.close();
  }

  synchronized void cancel(long request) {
    cancelled = Math.max(cancelled, request);
    if (request == current && running != null) {
      ifSupported(running::cancel);
    }
  }

  private synchronized void begin(long request) {
    current = request;
  }

  private synchronized void watch(Statement watched) {
    running = watched;
  }

  private void stopIfCancelled() throws SQLException {
    if (cancelled == current) {
      throw new SQLException("The statement was cancelled", "57014");
    }
  }

  private void explain(Throwable failure) {
    failure.printStackTrace();
    if (!(failure instanceof SQLException)) {
      reply.start(Reply.FAILED.ordinal()).putText("").putText(failure.toString()).putInt(0);
      return;
    }
    SQLException cause = (SQLException) failure;
    // A batch's own message may be no more than a pointer to the next, or hold the whole statement.
    if (cause instanceof java.sql.BatchUpdateException && cause.getNextException() != null) {
      cause = cause.getNextException();
    }
    reply.start(Reply.FAILED.ordinal()).putText(cause.getSQLState()).putText(cause.getMessage());
    reply.putInt(cause.getErrorCode());
  }

  private void answer(Request type, Message request) throws SQLException, IOException, ReflectiveOperationException {
    if (type != Request.FETCH) {
      closeResult();
    }
    switch (type) {
      case CONNECT:
        connect(request);
        break;
      case DESCRIBE:
        describe(request.takeText());
        break;
      case EXECUTE:
        execute(request);
        break;
      case LIST:
        rows = list(request);
        putColumns(rows.getMetaData());
        break;
      case FETCH:
        fetch(request);
        break;
      case BEGIN:
        int isolation = request.takeInt();
        if (isolation != Connection.TRANSACTION_NONE) {
          connection.setTransactionIsolation(isolation);
        }
        connection.setAutoCommit(false);
        break;
      case STEP:
        step(Step.values()[request.takeInt()]);
        break;
      case PREPARE:
        writers.add(new Writer(connection, request, byCalendar));
        reply.putInt(writers.size() - 1);
        break;
      case WRITE:
        Writer writer = writers.get(request.takeInt());
        watch(writer.statement);
        stopIfCancelled();
        for (int count : writer.write(request)) {
          reply.putInt(count);
        }
        break;
      default:
        disconnect();
    }
  }

  private void connect(Message request) throws SQLException, ReflectiveOperationException {
    byCalendar = request.takeFlag();
    String url = request.takeText();
    String named = request.takeText();
    String usual = request.takeText();
    Properties properties = new Properties();
    for (int count = request.takeInt(); count > 0; count--) {
      properties.setProperty(request.takeText(), request.takeText());
    }
    Driver driver;
    try {
      driver = named.isEmpty() ? DriverManager.getDriver(url) : driverOf(named);
    } catch (SQLException unregistered) {
      // Drivers from before JDBC 4 do not announce themselves.
      driver = driverOf(usual);
    }
    connection = driver.connect(url, properties);
    if (connection == null) {
      throw new SQLException(driver.getClass().getName() + " does not take this URL");
    }
    DatabaseMetaData facts = connection.getMetaData();
    reply.putText(facts.getDatabaseProductName());
    reply.putText(answerOr("", () -> facts.getDatabaseMajorVersion() + "." + facts.getDatabaseMinorVersion()));
    reply.putText(facts.getIdentifierQuoteString());
    reply.putText(answerOr("", facts::getSearchStringEscape));
    reply.putText(answerOr("", connection::getCatalog));
    reply.putText(answerOr("", connection::getSchema));
    reply.putFlag(answerOr(false, facts::storesLowerCaseIdentifiers));
    reply.putFlag(answerOr(false, facts::supportsSchemasInDataManipulation));
    reply.putFlag(answerOr(false, facts::supportsTransactions));
    reply.putFlag(answerOr(false, facts::supportsSavepoints));
  }

  private static Driver driverOf(String name) throws ReflectiveOperationException {
    return Class.forName(name).asSubclass(Driver.class).getConstructor().newInstance();
  }

  private void describe(String sql) throws SQLException {
    PreparedStatement prepared = connection.prepareStatement(sql);
    statement = prepared;
    watch(prepared);
    ResultSetMetaData columns = answerOr(null, prepared::getMetaData);
    if (columns == null) {
      stopIfCancelled();
      prepared.setMaxRows(1);
      columns = prepared.executeQuery().getMetaData();
    }
    putColumns(columns);
    closeResult();
  }

  private void putColumns(ResultSetMetaData columns) throws SQLException {
    reply.putInt(columns.getColumnCount());
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      int index = i;
      reply.putText(columns.getColumnLabel(i)).putText(columns.getColumnTypeName(i)).putInt(columns.getColumnType(i));
      reply.putInt(answerOr(0, () -> columns.getPrecision(index)));
      reply.putInt(answerOr(0, () -> columns.getScale(index)));
      reply.putInt(answerOr(0, () -> columns.getColumnDisplaySize(index)));
    }
  }

  private void execute(Message request) throws SQLException {
    String sql = request.takeText();
    int fetchSize = request.takeInt();
    int mostRows = request.takeInt();
    statement = connection.createStatement();
    if (mostRows > 0) {
      statement.setMaxRows(mostRows);
    }
    ifSupported(() -> statement.setFetchSize(fetchSize));
    watch(statement);
    stopIfCancelled();
    if (statement.execute(sql)) {
      rows = statement.getResultSet();
      putColumns(rows.getMetaData());
    } else {
      reply.putInt(-1).putInt(lastCount(statement, false));
      closeResult();
    }
  }

  private ResultSet list(Message request) throws SQLException {
    Listing listing = Listing.values()[request.takeInt()];
    String[] names = new String[3];
    for (int i = 0; i < names.length; i++) {
      String name = request.takeText();
      names[i] = name.isEmpty() ? null : name;
    }
    DatabaseMetaData catalog = connection.getMetaData();
    switch (listing) {
      case TABLES:
        return catalog.getTables(names[0], names[1], names[2], null);
      case COLUMNS:
        return catalog.getColumns(names[0], names[1], names[2], "%");
      case PRIMARY_KEY:
        return catalog.getPrimaryKeys(names[0], names[1], names[2]);
      case UNIQUE_KEYS:
        return catalog.getIndexInfo(names[0], names[1], names[2], true, true);
      case FOREIGN_KEYS:
        return catalog.getImportedKeys(names[0], names[1], names[2]);
      case PARAMETERS:
        return catalog.getProcedureColumns(names[0], names[1], names[2], "%");
      case SCHEMAS:
        return catalog.getSchemas();
      default:
        return catalog.getCatalogs();
    }
  }

  private void fetch(Message request) throws SQLException, IOException {
    int fetchSize = request.takeInt();
    int largestFetch = request.takeInt();
    ColumnBuffers[] columns = new ColumnBuffers[request.takeInt()];
    for (int i = 0; i < columns.length; i++) {
      columns[i] = new ColumnBuffers(Form.ALL[request.takeInt()], i + 1, byCalendar);
    }
    watch(statement);
    long batchBytes = Math.max(BATCH_BYTES, 2048L * columns.length);
    for (boolean more = true; more; ) {
      stopIfCancelled();
      int mostRows = fetchSize < largestFetch ? Math.min(fetchSize, ColumnBuffers.MOST_ROWS) : ColumnBuffers.MOST_ROWS;
      int count = 0;
      long bytes = 0;
      while (count < mostRows && bytes < batchBytes && (more = rows.next())) {
        bytes = addRow(columns, count++);
      }
      reply.start(Reply.ROWS.ordinal()).putInt(count);
      for (ColumnBuffers column : columns) {
        column.moveTo(reply, count);
      }
      reply.send(out);
      if (more && largestFetch > 0) {
        // The driver holds a whole fetch in memory, so it follows the size of the rows.
        long fitting = Math.max(1, (long) FETCH_BYTES * count / reply.size());
        int next = (int) Math.min(fitting, Math.min(8L * fetchSize, largestFetch));
        ifSupported(() -> rows.setFetchSize(next));
        fetchSize = next;
      }
    }
    finishStatement();
    reply.start(Reply.DONE.ordinal());
  }

  private long addRow(ColumnBuffers[] columns, int row) throws SQLException {
    long bytes = 0;
    for (ColumnBuffers column : columns) {
      bytes += column.add(rows, row);
    }
    return bytes;
  }

  // Where one text holds several statements, a later one's error comes only with its result.
  private void finishStatement() throws SQLException {
    if (statement != null) {
      lastCount(statement, true);
    }
    closeResult();
  }

  private void closeResult() throws SQLException {
    watch(null);
    ResultSet openRows = rows;
    Statement openStatement = statement;
    rows = null;
    statement = null;
    try {
      if (openRows != null) {
        openRows.close();
      }
    } finally {
      if (openStatement != null) {
        openStatement.close();
      }
    }
  }

  private void step(Step step) throws SQLException {
    switch (step) {
      case COMMIT:
        connection.commit();
        break;
      case ROLL_BACK:
        connection.rollback();
        break;
      case SET_SAVEPOINT:
        savepoint = connection.setSavepoint();
        break;
      case RETURN_TO_SAVEPOINT:
        connection.rollback(savepoint);
        break;
      default:
        ifSupported(() -> connection.releaseSavepoint(savepoint));
    }
  }

  // Some drivers commit as they close, so a connection that cannot be rolled back is left for the server to drop.
  private void disconnect() throws SQLException {
    if (connection == null) {
      return;
    }
    if (!connection.getAutoCommit()) {
      connection.rollback();
    }
    connection.close();
  }
}
