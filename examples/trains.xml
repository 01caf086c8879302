<?xml version="1.0"?>
<opsa-mef>
  <define-fault-tree name="injection">
    <define-gate name="no-flow">
      <or>
        <basic-event name="tank"/>
        <and>
          <or><basic-event name="pump-a"/><basic-event name="valve-a"/></or>
          <or><basic-event name="pump-b"/><basic-event name="valve-b"/></or>
        </and>
      </or>
    </define-gate>
  </define-fault-tree>
  <model-data>
    <define-basic-event name="tank"><float value="1e-5"/></define-basic-event>
    <define-basic-event name="pump-a"><parameter name="pump"/></define-basic-event>
    <define-basic-event name="pump-b"><parameter name="pump"/></define-basic-event>
    <define-basic-event name="valve-a"><float value="0.001"/></define-basic-event>
    <define-basic-event name="valve-b"><float value="0.002"/></define-basic-event>
    <define-parameter name="pump">
      <lognormal-deviate><float value="0.003"/><float value="3"/><float value="0.95"/></lognormal-deviate>
    </define-parameter>
  </model-data>
</opsa-mef>
