apiVersion: strata.huybrechts.xyz/v1
kind: tenant
meta:
  name: acme
  annotations: {description: About acme}
  labels: {version: "2.1.0", owner: tenant}
  tags: [tenant, sample]
spec:
  code: acme
  name: Acme
  zones: [eu]
  onboarded: "2026-03-15"
  properties: {tenant_property: 1}
  environments: [config/environment-tenant.yaml]
  custom: {tenant_custom: 1}
  configuration: {plan: gold}
  references: {variables: [SIZE]}
