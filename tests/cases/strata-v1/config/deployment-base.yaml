apiVersion: strata.huybrechts.xyz/v1
kind: deployment
meta: {name: shop_base, labels: {}}
spec:
  partial: true
  environments: [{file: config/environment-base.yaml, scope: shared}]
  locking: {enabled: true, strategy: delegate, wait_timeout: 1m, force_unlock_after: 1h}
