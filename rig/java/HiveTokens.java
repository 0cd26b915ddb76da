import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.util.Map;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.security.HadoopThriftAuthBridge;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.token.Token;
import org.apache.hive.service.rpc.thrift.TCLIService;
import org.apache.hive.service.rpc.thrift.TGetDelegationTokenReq;
import org.apache.hive.service.rpc.thrift.TOpenSessionReq;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;

/** Logs in as the principal args[0], and writes etl's tokens for the metastore and HiveServer2 to the file args[1]. */
public final class HiveTokens {
  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf();
    UserGroupInformation.loginUserFromKeytab(args[0], conf.get("hive.metastore.kerberos.keytab.file"));
    TTransport transport = HadoopThriftAuthBridge.getBridge().createClient().createClientTransport(args[0], "localhost",
        "KERBEROS", null, new TSocket("localhost", conf.getInt("hive.server2.thrift.port", 0)), Map.of());
    transport.open();
    TCLIService.Client server = new TCLIService.Client(new TBinaryProtocol(transport));
    var request = new TGetDelegationTokenReq(server.OpenSession(new TOpenSessionReq()).getSessionHandle(), "etl", "hive");

    Credentials tokens = new Credentials();
    for (String text : new String[] {
      server.GetDelegationToken(request).getDelegationToken(), new HiveMetaStoreClient(conf).getDelegationToken("etl", "hive")
    }) {
      Token<?> token = new Token<>();
      token.decodeFromUrlString(text);
      tokens.addToken(new Text(text), token);
    }
    try (DataOutputStream file = new DataOutputStream(new FileOutputStream(args[1]))) {
      tokens.writeTokenStorageToStream(file);
    }
    System.exit(0);
  }
}
