<?xml version="1.0"?>
<!-- The same queues in the spelling of Hadoop 2.0: bare megabytes, schedulingMode, one timeout at the top. -->
<allocations>
  <queue name="cjmQ">
    <minResources>2048</minResources>
    <maxRunningApps>1</maxRunningApps>
    <schedulingMode>fifo</schedulingMode>
    <minSharePreemptionTimeout>5</minSharePreemptionTimeout>
  </queue>
  <queue name="slotsQ">
    <minResources>1</minResources>
    <maxRunningApps>1</maxRunningApps>
    <minSharePreemptionTimeout>5</minSharePreemptionTimeout>
  </queue>
  <fairSharePreemptionTimeout>5</fairSharePreemptionTimeout>
</allocations>
