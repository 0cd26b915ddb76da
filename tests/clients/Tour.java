import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.sqoop.client.SqoopClient;
import org.apache.sqoop.client.request.VersionResourceRequest;
import org.apache.sqoop.common.SqoopException;
import org.apache.sqoop.model.MConfig;
import org.apache.sqoop.model.MConfigList;
import org.apache.sqoop.model.MConnector;
import org.apache.sqoop.model.MInput;
import org.apache.sqoop.model.MJob;
import org.apache.sqoop.model.MLink;
import org.apache.sqoop.model.MSubmission;
import org.apache.sqoop.submission.counter.SqoopCounters;

/** Uses a server as a program built on Sqoop's client would, and prints what it sees as NAME=VALUE. */
public final class Tour {
  private static final String JDBC = "generic-jdbc-connector";
  private static final String IMPORT = "widgets in/\u00e9+%20";

  private final SqoopClient client;
  private final String directory;

  private Tour(String url, String directory) {
    this.client = new SqoopClient(url);
    this.directory = directory;
  }

  /** Takes the server's URL, a directory, and a database's URL and user. The password is in $DB_PASSWORD. */
  public static void main(String[] args) throws Exception {
    print("api", String.join(",", new VersionResourceRequest().read(args[0]).getSupportedAPIVersions()));
    Tour tour = new Tour(args[0], args[1]);
    tour.readConnectors();
    tour.saveLinks(args[2], args[3]);
    tour.importWidgets();
    tour.exportWidgets();
    tour.stopARun();
    tour.deleteAll();
  }

  private static void print(String name, Object value) {
    System.out.println(name + "=" + value);
  }

  private static void printRefusal(String name, Runnable request) {
    try {
      request.run();
      print(name, "accepted");
    } catch (SqoopException refusal) {
      print(name, refusal.getCause() == null ? refusal.getMessage() : refusal.getCause().getMessage());
    }
  }

  private static List<String> messages(MConfigList list) {
    List<String> messages = new ArrayList<>();
    for (MConfig config : list.getConfigs()) {
      config.getValidationMessages().forEach(message -> messages.add(config.getName()));
      for (MInput<?> input : config.getInputs()) {
        input.getValidationMessages().forEach(message -> messages.add(input.getName()));
      }
    }
    return messages;
  }

  private void readConnectors() {
    print("connectors", client.getConnectors().stream().map(MConnector::getUniqueName).collect(Collectors.toList()));
    print("label", client.getConnectorConfigBundle(JDBC).getString("linkConfig.connectionString.label"));
    print("driver label", client.getDriverConfigBundle().getString("throttlingConfig.numExtractors.label"));
  }

  private void saveLinks(String url, String user) {
    MLink database = client.createLink(JDBC);
    database.setName("old name");
    MConfigList inputs = database.getConnectorLinkConfig();
    inputs.getStringInput("linkConfig.jdbcDriver").setValue("org.postgresql.Driver");
    print("without url", client.saveLink(database) + " " + messages(inputs));
    inputs.getStringInput("linkConfig.connectionString").setValue(url);
    inputs.getStringInput("linkConfig.username").setValue(user);
    inputs.getStringInput("linkConfig.password").setValue(System.getenv("DB_PASSWORD"));
    inputs.getMapInput("linkConfig.jdbcProperties").setValue(new TreeMap<>(Map.of("ApplicationName", "a b")));
    print("database", client.saveLink(database));

    MLink read = client.getLink("old name");
    print("password", read.getConnectorLinkConfig().getStringInput("linkConfig.password").getValue());
    print("properties", read.getConnectorLinkConfig().getMapInput("linkConfig.jdbcProperties").getValue());
    read.setName("db");
    print("renamed", client.updateLink(read, "old name"));

    MLink files = client.createLink("hdfs-connector");
    files.setName("files");
    files.getConnectorLinkConfig().getStringInput("linkConfig.uri").setValue("file:///");
    client.saveLink(files);
  }

  private void printRun(String name, MSubmission run) {
    Object written = run.getCounters() == null ? null : run.getCounters()
        .getCounterGroup(SqoopCounters.class.getName()).getCounter("ROWS_WRITTEN").getValue();
    print(name, run.getStatus() + " " + written);
  }

  private void importWidgets() throws InterruptedException {
    MJob job = client.createJob("db", "files");
    job.setName(IMPORT);
    job.getFromJobConfig().getStringInput("fromJobConfig.tableName").setValue("widgets");
    job.getFromJobConfig().getListInput("fromJobConfig.columnList").setValue(List.of("id", "widget_name"));
    job.getFromJobConfig().getStringInput("incrementalRead.checkColumn").setValue("id");
    job.getFromJobConfig().getStringInput("incrementalRead.lastValue").setValue("1");
    job.getToJobConfig().getEnumInput("toJobConfig.outputFormat").setValue("TEXT_FILE");
    job.getToJobConfig().getStringInput("toJobConfig.outputDirectory").setValue(directory);
    job.getDriverConfig().getIntegerInput("throttlingConfig.numExtractors").setValue(2);
    print("job", client.saveJob(job));
    print("before", client.getJobStatus(IMPORT).getStatus());
    printRun("import", client.startJob(IMPORT, null, 20));
    print("last value", client.getJob(IMPORT).getFromJobConfig().getStringInput("incrementalRead.lastValue").getValue());
    print("history", client.getSubmissionsForJob(IMPORT).size());
  }

  private void exportWidgets() throws InterruptedException {
    MJob job = client.createJob("files", "db");
    job.setName("back");
    job.getFromJobConfig().getStringInput("fromJobConfig.inputDirectory").setValue(directory);
    job.getToJobConfig().getStringInput("toJobConfig.tableName").setValue("absent");
    client.saveJob(job);
    MSubmission failed = client.startJob("back", null, 20);
    print("failure", failed.getStatus() + " " + failed.getError().getErrorSummary());
    job.getToJobConfig().getStringInput("toJobConfig.tableName").setValue("copied");
    client.updateJob(job, "back");
    printRun("export", client.startJob("back", null, 20));
  }

  private void stopARun() {
    MJob job = client.createJob("db", "files");
    job.setName("slow");
    job.getFromJobConfig().getStringInput("fromJobConfig.sql")
        .setValue("SELECT id, pg_sleep(600)::text AS nap FROM widgets WHERE ${CONDITIONS}");
    job.getFromJobConfig().getStringInput("fromJobConfig.partitionColumn").setValue("id");
    job.getToJobConfig().getStringInput("toJobConfig.outputDirectory").setValue(directory + "-slow");
    client.saveJob(job);
    print("started", client.startJob("slow").getStatus().isRunning());
    printRefusal("twice", () -> client.startJob("slow"));
    print("stopped", client.stopJob("slow").getStatus());
    client.enableJob("slow", false);
    printRefusal("disabled", () -> client.startJob("slow"));
  }

  private void deleteAll() {
    print("runs", client.getSubmissions().size());
    print("roles", client.getRoles());
    client.deleteAllLinksAndJobs();
    print("left", client.getLinks().size() + client.getJobs().size());
    printRefusal("missing", () -> client.getJob("slow"));
  }
}
