import java.io.File;
import java.io.PrintStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.LocalHBaseCluster;
import org.apache.hadoop.hbase.NamespaceDescriptor;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.rest.RESTServer;
import org.apache.hadoop.hbase.security.UserProvider;
import org.apache.hadoop.hbase.zookeeper.MiniZooKeeperCluster;

/**
 * Runs ZooKeeper, a master, a region server and the REST gateway as hbase-site.xml on the class path describes them,
 * and HBase's own client on request.
 *
 * <p>Arguments: the port for requests and, for a second gateway, a file of the properties in which it differs.
 */
public final class MiniHBase {
  private static Connection connection;

  /** Has a gateway ask its callers for Kerberos, though the cluster behind it does not. */
  public static final class SecureUsers extends UserProvider {
    @Override
    public boolean isHadoopSecurityEnabled() {
      return true;
    }

    @Override
    public boolean isHBaseSecurityEnabled() {
      return true;
    }
  }

  public static void main(String[] args) throws Exception {
    Configuration site = HBaseConfiguration.create();
    MiniZooKeeperCluster zooKeeper = new MiniZooKeeperCluster(site);
    zooKeeper.addClientPort(site.getInt("hbase.zookeeper.property.clientPort", 0));
    zooKeeper.startup(new File("zookeeper"));
    new LocalHBaseCluster(site, 1, 1).startup();
    connection = ConnectionFactory.createConnection(site);

    // All gateways of a JVM read the first one's configuration.
    Configuration gateways = HBaseConfiguration.create();
    new RESTServer(gateways).run();
    if (args.length > 1) {
      gateways.addResource(args[1]);
      gateways.set("hbase.client.userprovider.class", SecureUsers.class.getName());
      RESTServer secure = new RESTServer(gateways);
      gateways.unset("hbase.client.userprovider.class");
      secure.run();
    }
    Control.serve(args[0], MiniHBase::run);
  }

  private static void run(String command, String[] args, PrintStream reply) throws Exception {
    try (Admin admin = connection.getAdmin()) {
      switch (command) {
        case "tables" -> {
          for (TableName name : admin.listTableNames()) Control.record(reply, name.getName());
        }
        case "namespace" -> admin.createNamespace(NamespaceDescriptor.create(args[0]).build());
        case "create" -> {
          TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(TableName.valueOf(args[0]));
          for (int i = 2; i < args.length; ++i) {
            ColumnFamilyDescriptorBuilder family = ColumnFamilyDescriptorBuilder.newBuilder(Control.text(args[i]));
            table.setColumnFamily(family.setMaxVersions(Integer.parseInt(args[1])).build());
          }
          admin.createTable(table.build());
        }
        case "drop" -> {
          admin.disableTable(TableName.valueOf(args[0]));
          admin.deleteTable(TableName.valueOf(args[0]));
        }
        case "families" -> {
          for (var family : admin.getDescriptor(TableName.valueOf(args[0])).getColumnFamilies()) {
            Control.record(reply, family.getName(), Control.text(family.getMaxVersions()));
          }
        }
        case "scan" -> scan(args[0], args[1], reply);
        default -> throw new IllegalArgumentException(command);
      }
    }
  }

  private static void scan(String table, String family, PrintStream reply) throws Exception {
    Scan scan = new Scan().addFamily(Control.text(family));
    try (ResultScanner rows = connection.getTable(TableName.valueOf(table)).getScanner(scan)) {
      for (Result row : rows) {
        for (Cell cell : row.rawCells()) {
          Control.record(reply, row.getRow(), CellUtil.cloneQualifier(cell), CellUtil.cloneValue(cell));
        }
      }
    }
  }
}
