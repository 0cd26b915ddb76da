package ladle.oozie;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Finds Ladle's link named sqoop. A sqoop on the PATH is not enough, as it may be Apache's. */
final class Program {
  private Program() {}

  static File find(File here) throws IOException, InterruptedException {
    List<File> folders = new ArrayList<>();
    // What Oozie has unpacked, as an archive of the action.
    folders.add(new File(here, "ladle"));
    folders.addAll(children(new File(here, "ladle")));
    for (File folder : folders) {
      if (isInstalledIn(new File(folder, "bin"))) {
        return new File(folder, "bin/sqoop");
      }
    }
    for (File file : children(here)) {
      if (file.getName().startsWith("ladle-") && file.getName().endsWith(".tar.gz")) {
        return unpack(file, here);
      }
    }
    for (String folder : System.getenv().getOrDefault("PATH", "").split(":")) {
      File bin = new File(folder, "ladle").getCanonicalFile().getParentFile();
      if (!folder.isEmpty() && isInstalledIn(bin)) {
        return new File(bin, "sqoop");
      }
    }
    throw new IOException("Ladle is not on this node. Put its ladle-*.tar.gz in the sharelib, beside ladle-oozie.jar.");
  }

  private static boolean isInstalledIn(File bin) {
    return new File(bin, "ladle").isFile() && new File(bin, "sqoop").canExecute();
  }

  private static List<File> children(File folder) {
    File[] files = folder.listFiles();
    if (files == null) {
      return new ArrayList<>();
    }
    Arrays.sort(files);
    return Arrays.asList(files);
  }

  private static File unpack(File tarball, File here) throws IOException, InterruptedException {
    File folder = Files.createTempDirectory(here.toPath(), "ladle").toFile();
    ProcessBuilder tar = new ProcessBuilder("tar", "-xzf", tarball.getPath(), "--strip-components=1");
    if (tar.directory(folder).inheritIO().start().waitFor() != 0 || !isInstalledIn(new File(folder, "bin"))) {
      throw new IOException("Cannot unpack Ladle from " + tarball.getName() + ".");
    }
    return new File(folder, "bin/sqoop");
  }
}
