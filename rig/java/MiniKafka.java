import java.io.FileReader;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Time;

/**
 * Runs one broker that is its own controller, and Kafka's own clients on request.
 *
 * <p>Arguments: the broker's properties, its address without security, the port for requests, and a SCRAM login.
 */
public final class MiniKafka {
  private static String address;
  private static Admin admin;

  public static void main(String[] args) throws Exception {
    String cluster = "--cluster-id=" + Uuid.randomUuid();
    StorageTool.execute(new String[] {"format", cluster, "-c", args[0], "--add-scram", args[3]}, System.err);
    Properties properties = new Properties();
    properties.load(new FileReader(args[0]));
    new KafkaRaftServer(KafkaConfig.fromProps(properties, false), Time.SYSTEM).startup();
    address = args[1];
    admin = Admin.create(Map.<String, Object>of("bootstrap.servers", address));
    Control.serve(args[2], MiniKafka::run);
  }

  private static void run(String command, String[] args, PrintStream reply) throws Exception {
    switch (command) {
      case "topics" -> admin.listTopics().names().get().forEach(name -> Control.record(reply, Control.text(name)));
      case "create" -> {
        Map<String, String> settings =
            Arrays.stream(args).skip(2).map(pair -> pair.split("=")).collect(Collectors.toMap(p -> p[0], p -> p[1]));
        NewTopic topic = new NewTopic(args[0], Integer.parseInt(args[1]), (short) 1).configs(settings);
        admin.createTopics(List.of(topic)).all().get();
      }
      case "delete" -> admin.deleteTopics(List.of(args[0])).all().get();
      case "allow" -> {
        ResourcePattern resource = new ResourcePattern(ResourceType.valueOf(args[0]), args[1], PatternType.PREFIXED);
        AccessControlEntry entry =
            new AccessControlEntry("User:" + args[2], "*", AclOperation.valueOf(args[3]), AclPermissionType.ALLOW);
        admin.createAcls(List.of(new AclBinding(resource, entry))).all().get();
      }
      case "open" -> {
        for (var partition : admin.describeProducers(partitionsOf(args[0])).all().get().values()) {
          partition.activeProducers().stream()
              .filter(producer -> producer.currentTransactionStartOffset().isPresent())
              .forEach(producer -> Control.record(reply, Control.text(producer.producerId())));
        }
      }
      case "partition" -> {
        int chosen = BuiltInPartitioner.partitionForKey(Control.text(args[0]), Integer.parseInt(args[1]));
        Control.record(reply, Control.text(chosen));
      }
      case "read" ->
          read(args[0], args[1], m -> Control.record(reply, Control.text(m.partition()), m.key(), m.value()));
      case "send" -> send(args[0], Path.of(args[1]));
      default -> throw new IllegalArgumentException(command);
    }
  }

  /** Each line of a file as a message, in one transaction. */
  private static void send(String topic, Path file) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", address, "transactional.id", topic, "batch.size", 1_000_000, "linger.ms", 20);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        var lines = Files.lines(file)) {
      producer.initTransactions();
      producer.beginTransaction();
      lines.forEach(line -> producer.send(new ProducerRecord<>(topic, line)));
      producer.commitTransaction();
    }
  }

  private static List<TopicPartition> partitionsOf(String topic) throws Exception {
    return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().stream()
        .map(info -> new TopicPartition(topic, info.partition()))
        .toList();
  }

  private static void read(String topic, String isolation, Consumer<ConsumerRecord<byte[], byte[]>> handler)
      throws Exception {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", address,
            "isolation.level", isolation,
            "allow.auto.create.topics", false,
            "fetch.max.wait.ms", 5,
            "enable.metrics.push", false);
    try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicPartition> partitions = partitionsOf(topic);
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        consumer.poll(Duration.ofMillis(20)).forEach(handler);
      }
    }
  }
}
