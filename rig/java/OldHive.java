import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hive.service.server.HiveServer2;

/** The metastore and HiveServer2 of Hive 1, 2 or 3 in one JVM. The argument is the metastore's port. */
public final class OldHive {
  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf();
    if (conf.getBoolean("hive.support.concurrency", false)) createTransactionTables(conf);
    new Thread(() -> {
      try {
        HiveMetaStore.main(new String[] {"-p", args[0]});
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    }).start();
    HiveServer2 server = new HiveServer2();
    server.init(conf);
    server.start();
  }

  // Its parameters differ from one version to the next.
  private static void createTransactionTables(HiveConf conf) throws Exception {
    for (java.lang.reflect.Method method : TxnDbUtil.class.getMethods()) {
      if (method.getName().equals("prepDb")) method.invoke(null, method.getParameterCount() == 0 ? new Object[0] : new Object[] {conf});
    }
  }
}
