<?xml version="1.0" encoding="UTF-8"?>
<!-- An import as a shell action, which needs no change to the sharelib. Put sqoop.sh and the tarball beside this file. -->
<workflow-app xmlns="uri:oozie:workflow:0.5" name="nightly-import">
  <start to="import"/>

  <action name="import">
    <shell xmlns="uri:oozie:shell-action:0.3">
      <job-tracker>${resourceManager}</job-tracker>
      <name-node>${nameNode}</name-node>
      <exec>sqoop.sh</exec>
      <argument>import</argument>
      <argument>--connect</argument>
      <argument>${url}</argument>
      <argument>--username</argument>
      <argument>${username}</argument>
      <argument>--password-file</argument>
      <argument>${passwordFile}</argument>
      <argument>--table</argument>
      <argument>${table}</argument>
      <argument>--target-dir</argument>
      <argument>${targetDir}</argument>
      <env-var>HADOOP_USER_NAME=${wf:user()}</env-var>
      <file>sqoop.sh</file>
      <archive>${ladleTarball}#ladle</archive>
    </shell>
    <ok to="end"/>
    <error to="fail"/>
  </action>

  <kill name="fail">
    <message>The import failed: ${wf:errorMessage(wf:lastErrorNode())}</message>
  </kill>
  <end name="end"/>
</workflow-app>
