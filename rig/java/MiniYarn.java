import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.MiniMRYarnCluster;

/**
 * Runs a resource manager, two node managers and a history server, as the site files on the class path describe them.
 *
 * <p>Once they serve, it makes the file that its argument names.
 */
public final class MiniYarn {
  public static void main(String[] args) throws Exception {
    MiniMRYarnCluster cluster = new MiniMRYarnCluster("yarn", 2);
    cluster.init(new JobConf());
    cluster.start();
    if (!cluster.waitForNodeManagersToConnect(60_000)) {
      throw new IllegalStateException("The node managers did not connect.");
    }
    Files.createFile(Path.of(args[0]));
    Thread.currentThread().join();
  }
}
