package org.apache.sqoop.lib;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.hadoop.io.Text;

/** A decimal in a SequenceFile. */
public class BigDecimalSerializer {
  protected BigDecimalSerializer() {}

  public static BigDecimal readFields(DataInput in) throws IOException {
    int scale = in.readInt();
    return in.readBoolean()
        ? BigDecimal.valueOf(in.readLong(), scale)
        : new BigDecimal(new BigInteger(Text.readString(in)), scale);
  }

  public static void write(BigDecimal value, DataOutput out) throws IOException {
    BigInteger unscaled = value.unscaledValue();
    long narrow = unscaled.longValue();
    boolean fits = unscaled.bitLength() < Long.SIZE && narrow != Long.MIN_VALUE && narrow != Long.MAX_VALUE;
    out.writeInt(value.scale());
    out.writeBoolean(fits);
    if (fits) {
      out.writeLong(narrow);
    } else {
      Text.writeString(out, unscaled.toString());
    }
  }
}
