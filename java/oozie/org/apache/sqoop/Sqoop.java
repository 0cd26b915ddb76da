package org.apache.sqoop;

import java.io.IOException;
import ladle.oozie.Launch;

/** The class that Oozie's launcher calls for a Sqoop action. It runs Ladle under the name sqoop. */
public final class Sqoop {
  private Sqoop() {}

  /** The launcher catches the exit, and takes its status for the action's. */
  public static void main(String[] args) {
    System.exit(runTool(args));
  }

  public static int runTool(String[] args) {
    try {
      return Launch.run(args);
    } catch (IOException e) {
      System.err.println("ladle: error: " + e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return 1;
  }
}
