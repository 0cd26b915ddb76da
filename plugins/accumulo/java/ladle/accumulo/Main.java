package ladle.accumulo;

import java.io.PrintStream;

/** Starts the plug-in. It names no class of Accumulo's, so that it can say when those are missing. */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    PrintStream replies = System.out;
    // Libraries log to it.
    System.setOut(System.err);
    try {
      new Conversation(System.in, replies).run();
    } catch (NoClassDefFoundError missing) {
      missing.printStackTrace();
      replies.printf(
          "{\"kind\": \"usage\", \"error\": \"Java cannot find %s. Set ACCUMULO_HOME, ZOOKEEPER_HOME and HADOOP_HOME,"
              + " or put the jars of Accumulo's client on HADOOP_CLASSPATH.\"}%n",
          missing.getMessage().replaceAll("[^\\w/$. ]", ""));
    }
    replies.flush();
    // The client's threads would keep the JVM alive.
    Runtime.getRuntime().halt(0);
  }
}
