import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.sqoop.client.SqoopClient;
import org.apache.sqoop.model.MLink;

/** KerberosLink URL PRINCIPAL KEYTAB saves a link, and prints the status and whom the server took for its maker. */
public final class KerberosLink {
  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.set("hadoop.security.authentication", "kerberos");
    UserGroupInformation.setConfiguration(conf);
    UserGroupInformation.loginUserFromKeytabAndReturnUGI(args[1], args[2])
        .doAs(
            (java.security.PrivilegedExceptionAction<Void>)
                () -> {
                  SqoopClient client = new SqoopClient(args[0]);
                  MLink link = client.createLink("hdfs-connector");
                  link.setName("by-ann");
                  System.out.println(client.saveLink(link) + " " + client.getLink("by-ann").getCreationUser());
                  client.getConnectors();
                  return null;
                });
  }
}
