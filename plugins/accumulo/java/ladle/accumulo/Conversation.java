package ladle.accumulo;

import com.google.gson.Gson;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Answers Ladle's calls, as docs/plugins.md states them. */
final class Conversation {
  private final Gson gson = new Gson();
  private final DataInputStream calls;
  private final PrintStream replies;
  private Table table;

  Conversation(InputStream calls, PrintStream replies) {
    this.calls = new DataInputStream(new BufferedInputStream(calls));
    this.replies = replies;
  }

  void run() {
    Map<String, Object> reply = new HashMap<>();
    try {
      for (Map<?, ?> call; (call = nextCall()) != null; reply.clear()) {
        answer(call, reply);
        send(reply);
      }
    } catch (Exception failure) {
      failure.printStackTrace();
      boolean isUsage = failure instanceof IllegalArgumentException;
      reply.put("error", isUsage ? failure.getMessage() : failure.toString());
      reply.put("kind", isUsage ? "usage" : "data");
      send(reply);
    }
  }

  private void answer(Map<?, ?> call, Map<String, Object> reply) throws Exception {
    Object name = call.get("call");
    if (name.equals("open")) {
      table = new Table((Map<?, ?>) call.get("options"));
    } else if (name.equals("write")) {
      reply.put("rows", table.write((List<?>) call.get("columns"), (List<?>) call.get("key"), new TextStream(calls)));
    } else if (!name.equals("commit")) {
      throw new IllegalArgumentException("There is no call " + name + ".");
    }
  }

  private Map<?, ?> nextCall() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    for (int next; (next = calls.read()) != '\n'; line.write(next)) {
      if (next < 0) {
        return null;
      }
    }
    return gson.fromJson(line.toString("UTF-8"), Map.class);
  }

  private void send(Map<String, Object> reply) {
    byte[] line = (gson.toJson(reply) + "\n").getBytes(StandardCharsets.UTF_8);
    replies.write(line, 0, line.length);
    replies.flush();
  }
}
