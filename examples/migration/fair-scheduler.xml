<?xml version="1.0"?>
<allocations>
  <queue name="root">
    <aclSubmitApps> </aclSubmitApps>
    <aclAdministerApps> </aclAdministerApps>
    <queue name="etl">
      <weight>3</weight>
      <aclSubmitApps>oozie</aclSubmitApps>
    </queue>
    <queue name="analytics">
      <minResources>4096 mb, 2 vcores</minResources>
      <minSharePreemptionTimeout>60</minSharePreemptionTimeout>
      <maxRunningApps>20</maxRunningApps>
      <aclSubmitApps> analysts</aclSubmitApps>
    </queue>
  </queue>
  <queuePlacementPolicy>
    <rule name="specified" create="false"/>
    <rule name="reject"/>
  </queuePlacementPolicy>
</allocations>
