<?xml version="1.0"?>
<!-- Despite its name this is no allocation file. -->
<configuration>
  <property>
    <name>yarn.scheduler.fair.preemption</name>
    <value>true</value>
  </property>
</configuration>
