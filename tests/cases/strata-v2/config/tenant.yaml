apiVersion: strata.huybrechts.xyz/v2
kind: tenant
meta:
  name: acme
  annotations: {description: About acme}
  labels: {version: "2.1.0", owner: tenant}
  tags: [tenant, sample]
spec:
  display_name: Acme
  geographies: [eu]
  onboarded: "2026-03-15"
  environments: [base]
  properties: {tenant_property: 1}
  custom: {tenant_custom: 1}
  configuration: {plan: gold}
