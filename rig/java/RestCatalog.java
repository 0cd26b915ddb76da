import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Files;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericAppenderFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/**
 * Iceberg's own REST catalog on loopback, and beside it, at /engine, Iceberg's Java library as another user of its
 * tables.
 *
 * <p>usage: RestCatalog PORT PROPERTY=VALUE...
 */
public class RestCatalog {
  public static void main(String[] args) throws Exception {
    Map<String, String> properties = new HashMap<>();
    for (String setting : List.of(args).subList(1, args.length)) {
      String[] parts = setting.split("=", 2);
      properties.put(parts[0], parts[1]);
    }
    properties.put("io-impl", Storage.class.getName());
    Catalog catalog = CatalogUtil.loadCatalog("org.apache.iceberg.jdbc.JdbcCatalog", "rig", properties, null);

    ServletContextHandler context = new ServletContextHandler(ServletContextHandler.NO_SESSIONS);
    context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(catalog))), "/*");
    context.addServlet(new ServletHolder(new Engine(catalog)), "/engine");
    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    server.setHandler(context);
    server.start();
    server.join();
  }

  /** S3 and local files. Hadoop's local file system would start a process for each file. */
  public static class Storage implements FileIO {
    private final S3FileIO s3 = new S3FileIO();

    private static File local(String path) {
      return new File(path.replaceFirst("^file:", ""));
    }

    @Override
    public void initialize(Map<String, String> properties) {
      s3.initialize(properties);
    }

    @Override
    public InputFile newInputFile(String path) {
      return path.startsWith("s3") ? s3.newInputFile(path) : Files.localInput(local(path));
    }

    @Override
    public OutputFile newOutputFile(String path) {
      return path.startsWith("s3") ? s3.newOutputFile(path) : Files.localOutput(local(path));
    }

    @Override
    public void deleteFile(String path) {
      if (path.startsWith("s3")) {
        s3.deleteFile(path);
      } else {
        local(path).delete();
      }
    }
  }

  static class Engine extends HttpServlet {
    private final ObjectMapper json = new ObjectMapper();
    private final Catalog catalog;

    Engine(Catalog catalog) {
      this.catalog = catalog;
    }

    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response) throws IOException {
      JsonNode order = json.readTree(request.getInputStream());
      Table table = catalog.loadTable(TableIdentifier.parse(order.get("table").asText()));
      List<List<String>> rows = new ArrayList<>();
      switch (order.get("action").asText()) {
        case "read" -> read(table, rows);
        case "delete-positions" -> deletePositions(table, order.get("positions"));
        case "delete-equal" -> deleteEqual(table, order.get("column").asText(), order.get("value").asText());
        case "expire" -> table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        default -> throw new IllegalArgumentException(order.toString());
      }
      json.writeValue(response.getOutputStream(), rows);
    }

    private static void read(Table table, List<List<String>> rows) throws IOException {
      try (var records = IcebergGenerics.read(table).build()) {
        for (Record record : records) {
          List<String> row = new ArrayList<>();
          for (int i = 0; i < table.schema().columns().size(); i++) {
            row.add(record.get(i) == null ? null : record.get(i).toString());
          }
          rows.add(row);
        }
      }
    }

    private static EncryptedOutputFile newFile(Table table) {
      String path = table.location() + "/data/deletes-" + UUID.randomUUID() + ".parquet";
      return EncryptedFiles.plainAsEncryptedOutput(table.io().newOutputFile(path));
    }

    /** In each data file. */
    private static void deletePositions(Table table, JsonNode positions) throws IOException {
      RowDelta delta = table.newRowDelta();
      for (FileScanTask task : table.newScan().planFiles()) {
        var writer = new GenericAppenderFactory(table.schema(), task.spec())
            .newPosDeleteWriter(newFile(table), FileFormat.PARQUET, task.file().partition());
        try (writer) {
          for (JsonNode position : positions) {
            writer.write(PositionDelete.<Record>create().set(task.file().location(), position.asLong()));
          }
        }
        delta.addDeletes(writer.toDeleteFile());
      }
      delta.commit();
    }

    /** By a string column, in the partition of the first data file. */
    private static void deleteEqual(Table table, String column, String value) throws IOException {
      FileScanTask task = table.newScan().planFiles().iterator().next();
      Schema compared = table.schema().select(column);
      int[] ids = {compared.findField(column).fieldId()};
      var writer = new GenericAppenderFactory(table.schema(), task.spec(), ids, compared, null)
          .newEqDeleteWriter(newFile(table), FileFormat.PARQUET, task.file().partition());
      try (writer) {
        writer.write(GenericRecord.create(compared).copy(column, value));
      }
      DeleteFile deletes = writer.toDeleteFile();
      table.newRowDelta().addDeletes(deletes).commit();
    }
  }
}
