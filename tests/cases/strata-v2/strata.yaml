apiVersion: strata.huybrechts.xyz/v2
kind: solution
meta: {name: shop}
spec:
  description: The shop
  configuration: config
  discovery: {exclude: [charts]}
  remotes:
    - {name: library, type: local, url: vendor/library, description: Shared files}
    - {name: pinned, type: git, url: "https://git.shop.test/pinned.git", reference: v1, fetch: external}
    - {name: hub, type: helm, url: "https://charts.shop.test"}
