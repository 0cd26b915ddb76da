import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;

/** H2's driver, but it passes over Oracle's AS OF SCN, and takes the table T_P for the partition P of T. */
public final class Flashback extends org.h2.Driver {
  @Override
  public Connection connect(String url, Properties login) throws SQLException {
    return translating(Connection.class, super.connect(url, login));
  }

  private static <T> T translating(Class<T> type, T real) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
      if (method.getName().equals("execute")) {
        args[0] = ((String) args[0]).replaceAll(" AS OF SCN \\d+", "").replaceAll("\" PARTITION \\(\"(\\w+)\"\\)", "_$1\"");
      }
      try {
        Object result = method.invoke(real, args);
        return method.getName().equals("createStatement") ? translating(Statement.class, (Statement) result) : result;
      } catch (InvocationTargetException failure) {
        throw failure.getCause();
      }
    }));
  }
}
