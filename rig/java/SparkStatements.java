import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs each argument in Spark, and prints its rows as one line of JSON. */
public class SparkStatements {
  public static void main(String[] statements) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    for (String statement : statements) {
      System.out.println(spark.sql(statement).collectAsList().stream().map(Row::json).toList());
    }
    Runtime.getRuntime().halt(0);
  }
}
