apiVersion: strata.huybrechts.xyz/v2
kind: asset
meta: {name: regional_pages}
spec:
  {remote: library, source_path: "pages/{region}/**/*.html"}
