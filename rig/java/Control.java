import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Base64;
import java.util.stream.Collectors;

/** Lets rig/control.py use a server's own Java client. A request is words with NULs between them. */
public final class Control {
  public interface Commands {
    void run(String command, String[] args, PrintStream reply) throws Exception;
  }

  /** One line of a reply: each field in Base64, or a dash for null. */
  public static void record(PrintStream reply, byte[]... fields) {
    reply.println(
        Arrays.stream(fields)
            .map(field -> field == null ? "-" : Base64.getEncoder().encodeToString(field))
            .collect(Collectors.joining(" ")));
  }

  public static byte[] text(Object value) {
    return value.toString().getBytes(UTF_8);
  }

  public static void serve(String port, Commands commands) throws IOException {
    InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    HttpServer server = HttpServer.create(address, 0);
    server.createContext(
        "/",
        exchange -> {
          String[] words = new String(exchange.getRequestBody().readAllBytes(), UTF_8).split("\0");
          ByteArrayOutputStream output = new ByteArrayOutputStream();
          PrintStream reply = new PrintStream(output, true, UTF_8);
          int status = 200;
          try {
            commands.run(words[0], Arrays.copyOfRange(words, 1, words.length), reply);
          } catch (Exception e) {
            e.printStackTrace(reply);
            status = 500;
          }
          exchange.sendResponseHeaders(status, 0);
          output.writeTo(exchange.getResponseBody());
          exchange.close();
        });
    server.start();
  }
}
