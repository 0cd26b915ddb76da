import java.io.File;
import java.util.Map;
import org.apache.accumulo.core.client.Connector;
import org.apache.accumulo.core.data.Key;
import org.apache.accumulo.core.data.Value;
import org.apache.accumulo.core.security.Authorizations;
import org.apache.accumulo.minicluster.MiniAccumuloCluster;
import org.apache.accumulo.minicluster.MiniAccumuloConfig;

/** usage: MiniAccumulo CONTROL_PORT FOLDER ZOOKEEPER_PORT PASSWORD */
public final class MiniAccumulo {
  public static void main(String[] args) throws Exception {
    MiniAccumuloConfig config =
        new MiniAccumuloConfig(new File(args[1]), args[3])
            .setInstanceName("rig")
            .setNumTservers(1)
            .setZooKeeperPort(Integer.parseInt(args[2]));
    MiniAccumuloCluster cluster = new MiniAccumuloCluster(config);
    cluster.start();
    Connector root = cluster.getConnector("root", args[3]);
    root.securityOperations().changeUserAuthorizations("root", new Authorizations("sales", "internal"));
    Control.serve(
        args[0],
        (command, words, reply) -> {
          if (command.equals("tables")) {
            root.tableOperations().list().forEach(name -> Control.record(reply, Control.text(name)));
            return;
          }
          Authorizations held = new Authorizations(java.util.Arrays.copyOfRange(words, 1, words.length));
          for (Map.Entry<Key, Value> cell : root.createScanner(words[0], held)) {
            Key key = cell.getKey();
            Control.record(
                reply,
                key.getRowData().toArray(),
                key.getColumnFamilyData().toArray(),
                key.getColumnQualifierData().toArray(),
                cell.getValue().get());
          }
        });
  }
}
