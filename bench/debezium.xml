<?xml version="1.0" encoding="UTF-8"?>
<!-- Names the jars that Debezium's embedded engine needs to run as a peer. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ladle</groupId>
  <artifactId>debezium-peer</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <debezium>3.7.1.Final</debezium>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-embedded</artifactId>
      <version>${debezium}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-mysql</artifactId>
      <version>${debezium}</version>
    </dependency>
    <dependency>
      <groupId>io.debezium</groupId>
      <artifactId>debezium-connector-postgres</artifactId>
      <version>${debezium}</version>
    </dependency>
  </dependencies>
</project>
