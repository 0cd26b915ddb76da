import com.fasterxml.jackson.databind.ObjectMapper;
import com.github.luben.zstd.ZstdInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.io.compress.CompressionInputStream;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.util.ReflectionUtils;

/** HadoopProbe COMMAND FILE... prints, as JSON, the text that Hadoop's or Avro's classes get from each file. */
public final class HadoopProbe {
  private static final Configuration CONF =
      new Configuration() {
        @Override
        public Class<?> getClassByName(String name) throws ClassNotFoundException {
          return name.equals("org.apache.hadoop.io.compress.ZStandardCodec") ? Zstd.class : super.getClassByName(name);
        }
      };

  public static void main(String[] args) throws Exception {
    CONF.set("io.compression.codecs", "com.hadoop.compression.lzo.LzoCodec,com.hadoop.compression.lzo.LzopCodec");
    List<String> texts = new ArrayList<>();
    for (String file : Arrays.asList(args).subList(1, args.length)) {
      Path path = new Path(file);
      texts.add(args[0].equals("text") ? text(path) : args[0].equals("avro") ? avro(file) : sequence(path));
    }
    print(texts);
  }

  static void print(Object results) throws IOException {
    new ObjectMapper().writeValue(System.out, results);
  }

  private static String text(Path path) throws IOException {
    CompressionCodec codec =
        path.getName().endsWith(".zst") ? new Zstd() : new CompressionCodecFactory(CONF).getCodec(path);
    try (InputStream in = codec.createInputStream(path.getFileSystem(CONF).open(path))) {
      return IOUtils.toString(in, StandardCharsets.UTF_8);
    }
  }

  private static String avro(String file) throws IOException {
    StringBuilder text = new StringBuilder();
    try (DataFileReader<GenericRecord> rows = new DataFileReader<>(new File(file), new GenericDatumReader<>())) {
      rows.forEach(row -> text.append(row).append('\n'));
    }
    return text.toString();
  }

  // Reads the file in three splits, as a job would, and checks that each record writes the bytes that it read.
  private static String sequence(Path path) throws IOException {
    StringBuilder text = new StringBuilder();
    long size = path.getFileSystem(CONF).getFileStatus(path).getLen();
    long count = 0;
    try (SequenceFile.Reader raw = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(path))) {
      for (int split = 0; split < 3; split++) {
        try (SequenceFile.Reader reader = new SequenceFile.Reader(CONF, SequenceFile.Reader.file(path))) {
          long header = reader.getPosition();
          if (split > 0) {
            reader.sync(header + (size - header) * split / 3);
          }
          long end = header + (size - header) * (split + 1) / 3;
          LongWritable key = new LongWritable();
          Writable record = (Writable) ReflectionUtils.newInstance(reader.getValueClass(), CONF);
          for (long at = reader.getPosition(); reader.next(key, record); at = reader.getPosition()) {
            if (at >= end && reader.syncSeen()) {
              break;
            }
            if (key.get() != count++ || !Arrays.equals(bytesOf(record), nextBytes(raw))) {
              throw new AssertionError("record " + count + " of " + path + " is " + key + ": " + record);
            }
            text.append(record);
          }
        }
      }
    }
    return text.toString();
  }

  private static byte[] bytesOf(Writable record) throws IOException {
    DataOutputBuffer bytes = new DataOutputBuffer();
    record.write(bytes);
    return Arrays.copyOf(bytes.getData(), bytes.getLength());
  }

  private static byte[] nextBytes(SequenceFile.Reader reader) throws IOException {
    SequenceFile.ValueBytes value = reader.createValueBytes();
    reader.nextRaw(new DataOutputBuffer(), value);
    DataOutputBuffer bytes = new DataOutputBuffer();
    value.writeUncompressedBytes(bytes);
    return Arrays.copyOf(bytes.getData(), bytes.getLength());
  }

  /** Stands in for ZStandardCodec, the only one that needs Hadoop's native library. Both read plain zstd frames. */
  public static final class Zstd extends DefaultCodec {
    @Override
    public CompressionInputStream createInputStream(InputStream packed, Decompressor unused) throws IOException {
      return createInputStream(packed);
    }

    @Override
    public CompressionInputStream createInputStream(InputStream packed) throws IOException {
      return new CompressionInputStream(packed) {
        private InputStream plain = new ZstdInputStream(in);

        @Override
        public int read() throws IOException {
          return plain.read();
        }

        @Override
        public int read(byte[] to, int at, int most) throws IOException {
          return plain.read(to, at, most);
        }

        @Override
        public void resetState() throws IOException {
          plain = new ZstdInputStream(in);
        }
      };
    }
  }
}
