apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: shop_base}
spec:
  partial: true
  locking: {enabled: true, strategy: delegate, wait_timeout: 1m, force_unlock_after: 1h}
