package ladle.oozie;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the program in the launcher's working directory, where Oozie has put the action's files. */
public final class Launch {
  private static final Pattern SUBMITTED = Pattern.compile("YarnClientImpl: (Submitted application application_\\S+)");
  private static final long SECONDS_TO_CLEAR_UP = 15;

  private Launch() {}

  /** Returns the exit status. */
  public static int run(String[] args) throws IOException, InterruptedException {
    File here = new File("").getAbsoluteFile();
    // One of the arguments may be a password, which other users of the node could see on a command line.
    ProcessBuilder builder = new ProcessBuilder(Program.find(here).getPath(), "--arguments-on-stdin");
    describeSite(here, builder.environment());
    Process process = builder.redirectErrorStream(true).start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(process)));
    try {
      try (OutputStream input = process.getOutputStream()) {
        for (String arg : args) {
          input.write((arg + '\0').getBytes(UTF_8));
        }
      } catch (IOException e) {
        // It has ended already, and its output says why.
      }
      relay(process);
      return process.waitFor();
    } finally {
      stop(process);
    }
  }

  // Sqoop found all of these on its class path.
  private static void describeSite(File here, Map<String, String> environment) {
    if (new File(here, "sqoop-site.xml").exists()) {
      environment.put("SQOOP_CONF_DIR", here.getPath());
    }
    if (new File(here, "hive-site.xml").exists()) {
      environment.put("HIVE_CONF_DIR", here.getPath());
    }
    environment.merge("HADOOP_CLASSPATH", here + "/*", (others, own) -> own + ":" + others);
    environment.putIfAbsent("JAVA_HOME", System.getProperty("java.home"));
    // Without Kerberos a container runs as YARN's own user, and only this variable names the workflow's.
    if (environment.containsKey("USER")) {
      environment.putIfAbsent("HADOOP_USER_NAME", environment.get("USER"));
    }
  }

  private static void relay(Process process) throws IOException {
    BufferedReader output = new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8));
    for (String line = output.readLine(); line != null; line = output.readLine()) {
      System.out.println(line);
      Matcher submitted = SUBMITTED.matcher(line);
      if (submitted.find()) {
        logForOozie(submitted.group(1));
      }
    }
  }

  // Oozie learns of an action's jobs from this logger's file, and from nowhere else.
  private static void logForOozie(String message) {
    try {
      Object logger =
          Class.forName("org.slf4j.LoggerFactory")
              .getMethod("getLogger", String.class)
              .invoke(null, "org.apache.hadoop.yarn.client.api.impl.YarnClientImpl");
      Class.forName("org.slf4j.Logger").getMethod("info", String.class).invoke(logger, message);
    } catch (ReflectiveOperationException e) {
      System.err.println("ladle: warning: Oozie will not show the job's counters: " + e);
    }
  }

  // On SIGTERM the program undoes its work, and kills its job on YARN.
  private static void stop(Process process) {
    try {
      process.destroy();
      process.waitFor(SECONDS_TO_CLEAR_UP, TimeUnit.SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
