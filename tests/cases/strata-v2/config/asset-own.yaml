apiVersion: strata.huybrechts.xyz/v2
kind: asset
meta: {name: own_repository}
spec:
  {source_path: files, location: {type: git, url: "https://git.shop.test/files.git", reference: v1, fetch: external}}
