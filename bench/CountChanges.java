import io.debezium.embedded.Connect;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.connect.source.SourceRecord;

/** Runs Debezium's engine with the settings given as NAME=VALUE, until it has delivered as many events as "changes". */
public class CountChanges {
  static long seen;

  public static void main(String[] arguments) throws Exception {
    Properties settings = new Properties();
    settings.setProperty("name", "bench");
    settings.setProperty("topic.prefix", "bench");
    settings.setProperty("snapshot.mode", "no_data");
    settings.setProperty("tombstones.on.delete", "false");
    settings.setProperty("record.processing.threads", "1");
    settings.setProperty("offset.storage", "org.apache.kafka.connect.storage.FileOffsetBackingStore");
    for (String argument : arguments) settings.setProperty(argument.split("=", 2)[0], argument.split("=", 2)[1]);
    long wanted = Long.parseLong(settings.getProperty("changes"));
    if (wanted == 0) {
      // A first run has only a heartbeat by which to save its position.
      settings.setProperty("heartbeat.interval.ms", "100");
      settings.setProperty("offset.flush.interval.ms", "0");
    }

    CountDownLatch done = new CountDownLatch(1);
    DebeziumEngine<ChangeEvent<SourceRecord, SourceRecord>> engine =
        DebeziumEngine.create(Connect.class)
            .using(settings)
            .notifying(
                (events, committer) -> {
                  for (ChangeEvent<SourceRecord, SourceRecord> event : events) {
                    if (!event.destination().startsWith("__debezium-heartbeat")) seen++;
                    committer.markProcessed(event);
                  }
                  committer.markBatchFinished();
                  if (seen >= wanted) done.countDown();
                })
            .using(
                (succeeded, message, error) -> {
                  if (succeeded) return;
                  System.err.println(message + ": " + error);
                  Runtime.getRuntime().halt(1);
                })
            .build();
    new Thread(engine).start();
    done.await();
    System.out.println("changes " + seen);
    if (wanted == 0) engine.close();
    Runtime.getRuntime().halt(0);
  }
}
