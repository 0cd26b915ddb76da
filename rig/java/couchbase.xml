<?xml version="1.0" encoding="UTF-8"?>
<!-- Only names the jars of CouchbaseMock. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>ladle</groupId>
  <artifactId>couchbase-rig</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <dependencies>
    <dependency>
      <groupId>com.couchbase.mock</groupId>
      <artifactId>CouchbaseMock</artifactId>
      <version>1.5.25</version>
    </dependency>
  </dependencies>
</project>
